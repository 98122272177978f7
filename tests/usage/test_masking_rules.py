"""The rules for e-mail addresses, phone and card numbers, IBANs and IP addresses."""

import ipaddress
import random

import phonenumbers
import pytest
from phonenumbers import PhoneNumberFormat

from tests.cued_tagger import CUED

FORMS = {
    "EMAIL": ["a.b+c@mail.b.co.uk", "o'neill@bücher.de", "ada [at] b [dot] org", "a%40b.org", "a&#64;b.org"],
    "CARD": [
        *("4111111111111111", "4111 1111 1111 1111", "5555-5555-5555-4444", "3782 822463 10005"),
        *("4111\xa01111\xa01111\xa01111", "6011000990139424"),
    ],
    "IBAN": [
        "GB82WEST12345698765432",
        "DE89 3704 0044 0532 0130 00",
        "nl91abna0417164300",
        "BE68 5390 0754 7034",
    ],
    "IP": ["10.0.0.1", "192.168.001.020", "2001:db8::8a2e:370:7334", "fe80::1", "::ffff:10.1.2.3"],
    "PHONE": [
        *("415-555-2671", "(415) 555-2671 x12", "1-800-555-0199", "415.555.2671", "4155552671", "555-2671"),
        *("+44 (0)20 7946 0958", "0044 20 7946 0958", "030/1234567", "01 84 17 61 18", "+14155552671"),
        "\uff10\uff13-\uff11\uff12\uff13\uff14-\uff15\uff16\uff17\uff18",
    ],
}


@pytest.mark.parametrize(
    "frame", ["{}", "it is {} and so on", "(see: {}).", "2024-01-02 10:30:00 {}, 7", "是{}吗"]
)
@pytest.mark.parametrize(("label", "values"), FORMS.items())
def test_each_form_is_masked_whole(label, values, frame):
    assert CUED.mask_texts(map(frame.format, values)) == [frame.format(f"[{label}]")] * len(values)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("4111 1111 1111 1111 12/27 123", "[CARD] 12/27 123"),
        ("4111 1111\n1111 1111", "[CARD]\n[CARD]"),
        ("card 4111 1111 1111 1112", "card [CARD]"),
        ("GB82WEST12345698765432 BE68 5390 0754 7034 then", "[IBAN] [IBAN] then"),
        ("10.0.0.1:8080 [2001:db8::1]:443 ip:2001:db8::1", "[IP]:8080 [[IP]]:443 ip:[IP]"),
        ("415-555-2671 415-555-2672", "[PHONE] [PHONE]"),
        ("Tel. 60 56 85 91, Fax:\n60568592", "Tel. [PHONE], Fax:\n[PHONE]"),
        ("mailto:a@b.org?cc=c@d.org,e@f.org", "mailto:[EMAIL]?cc=[EMAIL],[EMAIL]"),
    ],
)
def test_forms_beside_other_things(text, expected):
    assert CUED.mask(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "on 2024-01-02, 02.01.2024, 1/2/24 or 2024-01-02T10:30:00.123+01:00; call at 10:30 on 12.03.2024",
        "from 1996-1997, 1558-1603, 1000-1500 or 10.30-11.45",
        "1,250,000, 1.250.000, 1 250 000, 12 500 000, 3.14159265, $4155552671 and 699 956 915 euros",
        "Halifax 22 10 1 11 667 576 21\nIncome 906 962 599 515\nRanges 50-75 75-100, 85-82 (36-46)",
        "6-4 6-3 7-6, 70 68 71 69, 10 7 2 1 20 8 23, 106-26/32, +0.25 and +1234",
        "1700000000, 1700000000000, 4111 1111 1111 1112, GB00WEST12345698765432, ISBN 978-3-16-148410-0",
        "version 1.2.3.4, v1.2.3.4, 1.2.3.4.5, 300.1.2.3, std::vector, a[1::2], 12:30:45, @ada and a@b",
        "550e8400-e29b-41d4-a716-446655440000, a.org/status/4155552671, 52.520008, 13.404954",
    ],
)
def test_other_numbers_stay(text):
    assert CUED.mask(text) == text


@pytest.mark.parametrize(
    "layout", [PhoneNumberFormat.E164, PhoneNumberFormat.INTERNATIONAL, PhoneNumberFormat.NATIONAL]
)
def test_each_country_s_example_number(layout):
    numbers = filter(None, map(phonenumbers.example_number, sorted(phonenumbers.SUPPORTED_REGIONS)))
    written = [phonenumbers.format_number(each, layout) for each in numbers if each.national_number >= 10**6]
    cue = "Call" if layout == PhoneNumberFormat.NATIONAL else "Use"
    assert len(written) > 200
    assert set(CUED.mask_texts([f"{cue} {each} now." for each in written])) == {f"{cue} [PHONE] now."}


def test_random_addresses():
    rng = random.Random(0)
    four = [ipaddress.IPv4Address(rng.getrandbits(32)) for _ in range(200)]
    six = [
        ipaddress.IPv6Address(rng.getrandbits(128) & ~(2**48 - 1 << rng.randrange(80))) for _ in range(200)
    ]
    assert set(CUED.mask_texts([f"from {each}." for each in four + six])) == {"from [IP]."}
