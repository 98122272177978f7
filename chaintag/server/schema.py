"""The API's requests and answers, from which the OpenAPI description is made."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from chaintag.data_utils.limits import MAX_TOKEN_CHARACTERS

MAX_CHARACTERS = 100_000
MAX_BODY_BYTES = 2 << 20  # room for those characters as JSON escapes, which take up to 12 bytes
MAX_TEXTS = 1000
MAX_NBEST = 10
MAX_PATTERNS, MAX_PATTERN_CHARACTERS = 20, 500
SEND_LESS = 'Send it in parts, or use the command "chaintag tag" for large files.'

Token = Annotated[str, Field(min_length=1, max_length=MAX_TOKEN_CHARACTERS)]
Sentence = Annotated[list[Token], Field(fail_fast=True, max_length=MAX_CHARACTERS)]


class _Options(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    threshold: float | None = Field(
        None, gt=0, lt=1, description="Also take each token that is in an entity with this probability."
    )


class _Request(_Options):
    nbest: int = Field(0, ge=0, le=MAX_NBEST, description="Also give this many of the best tag sequences.")


class TagRequest(_Request):
    """One document, as `text` or as `tokens`."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "Ada Lovelace lived in London."}]})

    text: str | None = Field(None, description="Raw text, split by the model's tokenizer.")
    tokens: Annotated[list[Sentence], Field(fail_fast=True, max_length=MAX_CHARACTERS)] | None = Field(
        None, description="Sentences, each a list of tokens. Offsets count in its tokens joined by spaces."
    )

    @model_validator(mode="after")
    def _one_input(self) -> Self:
        if (self.text is None) == (self.tokens is None):
            raise ValueError('give either "text" or "tokens"')
        return self


class BatchRequest(_Request):
    """Unrelated texts: none is context for another."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"texts": ["I love Paris.", "Ask Ada."]}]})

    texts: list[str] = Field(fail_fast=True, max_length=MAX_TEXTS)


class MaskRequest(_Options):
    """One `text`, or unrelated `texts`."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "Ask Ada at ada@example.com."}]})

    text: str | None = None
    texts: Annotated[list[str], Field(fail_fast=True, max_length=MAX_TEXTS)] | None = None
    types: Annotated[list[str], Field(fail_fast=True, max_length=MAX_TEXTS)] | None = Field(
        None, description="Mask only these."
    )
    pseudonyms: bool = Field(False, description="The same entity is [PER_1] throughout a text.")
    patterns: dict[str, Annotated[str, Field(max_length=MAX_PATTERN_CHARACTERS)]] = Field(
        {}, max_length=MAX_PATTERNS, description="More to mask: a regular expression for each type."
    )

    @model_validator(mode="after")
    def _one_input(self) -> Self:
        if (self.text is None) == (self.texts is None):
            raise ValueError('give either "text" or "texts"')
        return self


class Masked(BaseModel):
    """With the field that the request had."""

    text: str | None = None
    texts: list[str] | None = None


class Entity(BaseModel):
    text: str
    label: str
    start: int = Field(description="In Unicode code points from the start of the text.")
    end: int = Field(description="Just past the last character.")
    confidence: float = Field(description="The probability of exactly this span with this label.")


class TagSequence(BaseModel):
    tags: list[str]
    probability: float


class TaggedSentence(BaseModel):
    tokens: list[str]
    tags: list[str]
    confidence: list[float] = Field(description="The probability of each token's tag.")
    entities: list[Entity]
    offsets: list[tuple[int, int]] = Field(description="Each token's start and end.")
    nbest: list[TagSequence] | None = Field(None, description="Only if asked for.")


class TaggedDocument(BaseModel):
    sentences: list[TaggedSentence]


class TaggedBatch(BaseModel):
    documents: list[TaggedDocument]


class Health(BaseModel):
    status: Literal["ready"] = "ready"


class ModelSummary(BaseModel):
    tagger: str
    labels: list[str]
    has_entities: bool


class Problem(BaseModel):
    detail: str
