"""A segmenter's settings, which the command line reads without loading NumPy."""

import os
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from firth.segment.network_training import CharacterVectors

TAGGERS = ("crf", "neural", "local", "hmm")


@dataclass(eq=False, repr=False)
class SegmenterSettings:
    """The settings of `Segmenter`.

    Parameters
    ----------
    method
        `crf`, `neural`, `local` and `hmm` tag each character. `unigram` and `bigram` are language
        models.
    user_words
        Words that always stay whole, or the `Path` of a list of them.
    whole_latin
        Never split a number, a web address, or a word in a script that has spaces.
    tags
        A tagger's tag set.
    epochs
        Passes over the text, for `crf`, `neural` and `local`.
    learning_rate
        The size of the steps of their features' weights.
    dim
        The width of the network of `neural`.
    vectors
        Vectors of characters, from which that network starts.
    smoothing
        A language model adds this to each word's count.
    discount
        What `bigram` takes from each pair's count, for the pairs that it has not seen.
    word_reward
        Added to a language model's log probability for each word.
    length_power
        That sum is divided by the number of words to this power, to give a split's score.
    join_unknown
        Whether a language model makes one word of a run of characters that it does not know.
    seed
        Seeds every random choice.
    threads
        By default, every core.
    progress
        Show progress on standard error.
    """

    method: str = "crf"
    _: KW_ONLY
    user_words: Iterable[str] | os.PathLike[str] = ()
    whole_latin: bool = True
    tags: Literal["BIES", "B1B2IE", "IBE", "IB"] = "BIES"
    epochs: int = 15
    learning_rate: float = 0.1
    dim: int = 64
    vectors: "CharacterVectors | None" = None
    smoothing: float = 0.0
    discount: float = 0.75
    word_reward: float = 0.0
    length_power: float = 0.0
    join_unknown: bool = False
    seed: int = 0
    threads: int | None = None
    progress: bool = False
