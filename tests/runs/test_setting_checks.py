from dataclasses import dataclass

import numpy as np
import pytest

from chaintag import ChaintagError
from chaintag.model.core.setting_checks import checked, checked_together, setting


@dataclass
class Sizes:
    units: int = setting(10, "", min=1, max=100)
    epochs: "int | None" = None  # noqa: UP037, since settings may be annotated with strings


@dataclass
class Choices:
    rate: float = setting(0.5, "", min=0.0)
    chars: str = setting("bilstm", "", choices=("bilstm", "cnn"))
    casing: bool = True


def test_given_values_replace_defaults_as_plain_python():
    values = checked_together([Sizes, Choices], {"units": np.int64(7), "rate": 1, "epochs": None})
    assert values == {"units": 7, "epochs": None, "rate": 1.0, "chars": "bilstm", "casing": True}
    assert type(values["units"]) is int and type(values["rate"]) is float
    assert checked(Sizes, {"epochs": 3}) == Sizes(10, 3)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"unit": 1}, "Did you mean 'units'"),
        ({"units": True}, "--units must be a whole number, not True"),
        ({"units": 2.5}, "a whole number"),
        ({"units": None}, "a whole number"),
        ({"epochs": "3"}, "a whole number, not '3'"),
        ({"units": 0}, "at least 1, not 0"),
        ({"units": 101}, "at most 100, not 101"),
        ({"rate": float("nan")}, "finite"),
        ({"rate": float("inf")}, "finite"),
        ({"casing": 1}, "true or false"),
        ({"chars": "CNN"}, "one of bilstm, cnn, not 'CNN'. Did you mean 'cnn'"),
        ({"chars": ["cnn"]}, "must be text"),
    ],
)
def test_a_bad_value_is_named(given, message):
    with pytest.raises(ChaintagError, match=message):
        checked_together([Sizes, Choices], given)
