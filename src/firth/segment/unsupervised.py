"""A segmenter from raw text alone, by way of a Unigram tokenizer's pieces."""

import math
import warnings
from typing import Any

from firth.analysis.analyzer import Analyzer
from firth.analysis.encoded import encode_corpus
from firth.core.unicode import compile_pattern
from firth.core.workers import thread_count
from firth.corpus.corpus import CorpusLike, as_corpus
from firth.errors import FirthWarning, InputError
from firth.segment.segmenter import Segmenter
from firth.text.patterns import UNSPACED
from firth.text.splitters import PatternSplitter

# Words are looked for in these runs. Katakana is left unknown, so that each run of it is one word.
_RUN = rf"[[\p{{L}}\p{{M}}]&&[{UNSPACED}\p{{Tibetan}}]--[\p{{Katakana}}ーｰ]]+"
# No word starts with a mark or with a Thai or Lao vowel that follows its consonant. None ends with
# a vowel that precedes it, or with the Khmer or Burmese mark that stacks the next one.
_WORD = rf"(?![\p{{M}}ะาำๅະາຳ]){_RUN}(?<![เ-ไເ-ໄ\u17d2\u1039])"
_SYLLABIC = r"[\p{Han}\p{Hiragana}]"
# Nearly all longer pieces of Chinese and Japanese are phrases. Allowing them costs 7 points of F1.
_LONGEST_SYLLABIC = 2
_LONGEST_ALPHABETIC = 10
_SAMPLE_RUNS = 10_000
_VOCAB_SIZE = 16_000
_DEFAULTS = {"word_reward": 3.5, "join_unknown": True}


def learn_segmenter(
    corpus: CorpusLike, vocab_size: int | None = None, **settings: Any
) -> Segmenter:
    """Find words in text that nobody has segmented. The settings are those of `Segmenter`."""
    from firth.subword.training.estimator import TokenizerTrainer

    text, rule = as_corpus(corpus), Analyzer(PatternSplitter(_RUN))
    threads, progress = settings.get("threads"), settings.get("progress", False)
    runs = encode_corpus(text, rule, threads=thread_count(threads), progress=progress).vocabulary
    if not runs:
        raise InputError("the corpus has no Chinese, Japanese or other script without spaces")
    sample = "".join(runs.words[:: 1 + len(runs) // _SAMPLE_RUNS])
    is_syllabic = 2 * len(compile_pattern(_SYLLABIC).findall(sample)) > len(sample)
    trainer = TokenizerTrainer(
        "unigram",
        _VOCAB_SIZE if vocab_size is None else vocab_size,
        max_length=_LONGEST_SYLLABIC if is_syllabic else _LONGEST_ALPHABETIC,
        pattern="[^▁]+",  # Keeps the mark that starts each text out of the pieces.
        byte_fallback=False,
        threads=threads,
        progress=progress,
    )
    # A small text has fewer words than the default size, which is no cause for a warning.
    with warnings.catch_warnings(action=None if vocab_size else "ignore", category=FirthWarning):
        trainer.fit(dict(zip(runs.words, runs.counts.tolist(), strict=True)))
    is_word = compile_pattern(_WORD).fullmatch
    pieces = trainer.tokenizer_.to_dict()["model"]["vocab"]
    words = {piece: math.exp(score) for piece, score in pieces if is_word(piece)}
    return Segmenter.from_words(words, header=None, **_DEFAULTS | settings)
