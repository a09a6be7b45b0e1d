"""The settings of tokenizer training, which the command line reads without loading NumPy."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypedDict

from firth.io.files import Location

if TYPE_CHECKING:
    from firth.core.executor import ClusterLike

Criterion = Literal["frequency", "likelihood"]
Style = Literal["bytes", "characters", "sentencepiece"]
ModelName = Literal["bpe", "superbpe", "wordpiece", "unigram"]


class Described(Protocol):
    """A `Tokenizer`."""

    def to_dict(self) -> dict[str, Any]: ...


@dataclass(eq=False, repr=False)
class TokenizerSettings:
    """The settings of `TokenizerTrainer`.

    Parameters
    ----------
    model
        `bpe` (the default), `superbpe`, `wordpiece` or `unigram`.
    vocab_size
        The number of pieces, special tokens included. By default 32,000.
    style
        For BPE: `bytes` (the default), `characters` with an end-of-word mark, or `sentencepiece`.
    criterion
        Whether pieces are chosen by their `frequency`, or by what they add to the `likelihood`.
    special_tokens
        Tokens that get the first ids.
    unknown_token
        The token for a character that has no piece.
    template
        The special tokens to put around each text, as in `[CLS] $A [SEP]`.
    normalize
        Steps from `nfc`, `nfd`, `nfkc`, `nfkd`, `lowercase` and `strip-accents`.
    pattern
        The words that no piece crosses: a name such as `o200k`, or a regular expression.
    max_length
        The longest piece, in characters, or in bytes if the style is `bytes`.
    min_count
        The fewest uses of a piece longer than a character. By default 1, and 2 for Unigram.
    coverage
        The share of the text whose characters get pieces. By default 1, or 0.9999 with fallback.
    byte_fallback
        Spell other characters in bytes. By default on in SentencePiece's style, from 512 pieces.
    weights
        With several corpora: a factor for the counts of each, in order.
    balance
        Mix the corpora in proportion to their sizes to this power; 0 makes them equal.
    by
        With `balance`: mix the values of this field of one corpus, such as its languages.
    like
        An existing tokenizer whose pipeline and special tokens to use.
    add
        Keep the pieces and ids of the existing tokenizer, and add this many.
    transition
        For SuperBPE: the share of the pieces that are learned within words. By default 0.9.
    samples
        For Unigram: estimate counts from this many sampled splits of each word, not from all.
    seed
        Seeds every random choice.
    threads
        By default, every core.
    cluster
        Count the words on a Dask client, at a scheduler's address, or on a `local` cluster.
    progress
        Show progress on standard error.
    """

    model: ModelName | None = None
    vocab_size: int | None = None
    _: KW_ONLY
    style: Style | None = None
    criterion: Criterion = "frequency"
    special_tokens: Sequence[str] | None = None
    unknown_token: str | None = None
    template: str | None = None
    normalize: Sequence[str] | None = None
    pattern: str | None = None
    max_length: int | None = None
    min_count: int | None = None
    coverage: float | None = None
    byte_fallback: bool | None = None
    weights: Sequence[float] | None = None
    balance: float | None = None
    by: str | None = None
    like: Described | Location | None = None
    add: int | None = None
    transition: float | None = None
    samples: int = 0
    seed: int = 0
    threads: int | None = None
    cluster: "ClusterLike" = None
    progress: bool = False


class LearningKeywords(TypedDict, total=False):
    """The settings of `TokenizerTrainer` that leave a tokenizer's pipeline as it is."""

    criterion: Criterion
    max_length: int | None
    min_count: int | None
    coverage: float | None
    weights: Sequence[float] | None
    balance: float | None
    by: str | None
    samples: int
    seed: int
    threads: int | None
    cluster: "ClusterLike"
    progress: bool


class TokenizerKeywords(LearningKeywords, total=False):
    """The settings of `TokenizerTrainer`, as keywords."""

    style: Style | None
    special_tokens: Sequence[str] | None
    unknown_token: str | None
    template: str | None
    normalize: Sequence[str] | None
    pattern: str | None
    byte_fallback: bool | None
    like: Described | Location | None
    add: int | None
    transition: float | None
