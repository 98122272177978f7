"""What a user can set for each classical tagger."""

from dataclasses import dataclass

from chaintag.model.classical.templates import check_templates
from chaintag.model.core.setting_checks import setting


@dataclass
class DecoderSettings:
    decoder: str = setting("viterbi", "how tags are chosen", choices=("viterbi", "beam", "greedy"))
    beam_width: int = setting(5, "paths that --decoder beam keeps", min=1, max=1000)


@dataclass
class HmmSettings:
    unknown_words: str = setting(
        "suffix",
        "tag unseen words by suffix and capitals, with the most frequent tag, or by tag frequencies",
        choices=("suffix", "most-frequent", "frequencies"),
    )


@dataclass
class FeatureSettings:
    templates: tuple[str, ...] | None = setting(
        None,
        "feature templates, such as suffix3[0] or lower[-1]+lower[0]; `default` is the built-in set",
        metavar="TEMPLATE",
    )
    word_lists: tuple[str, ...] | None = setting(
        None, "files with one word or phrase a line, as further features", files=True, metavar="FILE"
    )
    recase: float | None = setting(
        None,
        "the share of text seen in lower case, capitals or title case (default: by the data's size)",
        min=0.0,
        max=1.0,
    )

    def __post_init__(self) -> None:
        if self.templates is not None:
            check_templates(self.templates)


@dataclass
class MemmSettings:
    previous_tags: int = setting(2, "how many earlier tags the features see", choices=(0, 1, 2))
    l2: float = setting(0.3, "weight of the penalty on squared weights", min=1e-6)
    iterations: int = setting(25, "most steps of L-BFGS", min=1)


@dataclass
class CrfSettings:
    epochs: int = setting(10, "passes over the training data", min=1)
    learning_rate: float = setting(0.1, "size of the first steps", min=1e-6, max=10)
    feature_dropout: float = setting(0.15, "share of features left out at each step", min=0, max=0.9)


SETTING_TYPES: dict[str, tuple[type, ...]] = {
    "baseline": (),
    "hmm": (HmmSettings, DecoderSettings),
    "hmm3": (HmmSettings, DecoderSettings),
    "memm": (
        FeatureSettings,
        MemmSettings,
        DecoderSettings,
    ),
    "crf": (
        FeatureSettings,
        CrfSettings,
        DecoderSettings,
    ),
}
