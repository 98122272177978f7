"""What a user can set for each classical tagger."""

from dataclasses import dataclass, field
from typing import Any


def _setting(default: Any, help: str, **limits: Any) -> Any:
    return field(default=default, metadata={"help": help, **limits})


@dataclass
class DecoderSettings:
    decoder: str = _setting("viterbi", "how tags are chosen", choices=("viterbi", "beam", "greedy"))
    beam_width: int = _setting(5, "paths that --decoder beam keeps", min=1, max=1000)


@dataclass
class HmmSettings:
    unknown_words: str = _setting(
        "suffix",
        "tag unseen words by suffix and capitals, with the most frequent tag, or by tag frequencies",
        choices=("suffix", "most-frequent", "frequencies"),
    )


SETTING_TYPES: dict[str, tuple[type, ...]] = {
    "baseline": (),
    "hmm": (HmmSettings, DecoderSettings),
    "hmm3": (HmmSettings, DecoderSettings),
    "memm": (DecoderSettings,),
    "crf": (DecoderSettings,),
}
