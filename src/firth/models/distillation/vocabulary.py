"""The student's tokenizer: the teacher's, with a piece for each frequent word of the corpus."""

from typing import Any

from firth.analysis.analyzer import Analyzer
from firth.analysis.encoded import encode_corpus
from firth.corpus.corpus import Corpus
from firth.subword.tokenizer import Tokenizer
from firth.text.splitters import PatternSplitter

_MIN_COUNT = 3
_WORDS = Analyzer(PatternSplitter(r"\p{L}[\p{L}\p{M}]*"))


def student_tokenizer(
    teacher: Tokenizer, documents: list[str], most: int, lowercase: bool
) -> tuple[Tokenizer, list[str]]:
    """A tokenizer that keeps the teacher's ids, and the words of those that follow them.

    The sum of a word's pieces looks like words of the same spelling, whatever they mean.
    """
    description = teacher.to_dict() | {"truncation": None, "padding": None}
    if lowercase:
        steps = [{"type": "Lowercase"}, *filter(None, [description.get("normalizer")])]
        description["normalizer"] = {"type": "Sequence", "normalizers": steps}
    plain = Tokenizer.from_dict(description)
    counted = encode_corpus(Corpus.from_texts(documents), _WORDS, min_count=_MIN_COUNT).vocabulary
    words: dict[str, str] = {}
    for word, pieces in zip(counted.words, _pieces(plain, counted.words), strict=True):
        if len(pieces) > 1 and (piece := _joined(pieces, description)) not in plain.vocabulary:
            words.setdefault(piece, word)
    # A word that is split before the model sees it, as Chinese is by BERT, cannot be one piece.
    trial = _pieces(_extended(plain, list(words)), list(words.values()))
    kept = [piece for piece, found in zip(words, trial, strict=True) if found == [piece]][:most]
    return _extended(plain, kept), [words[piece] for piece in kept]


def _pieces(tokenizer: Tokenizer, words: list[str]) -> list[list[str]]:
    """Each word's pieces as they are within a text, where most tokenizers mark the space."""
    names, skipped = tokenizer.pieces, len(tokenizer.encode("a", False))
    rows = tokenizer.encode_batch([f"a {word}" for word in words], False).tolist()
    return [[names[token] for token in row[skipped:]] for row in rows]


def _joined(pieces: list[str], description: dict[str, Any]) -> str:
    mark = description["model"].get("continuing_subword_prefix") or ""
    return pieces[0] + "".join(piece.removeprefix(mark) for piece in pieces[1:])


def _extended(tokenizer: Tokenizer, pieces: list[str]) -> Tokenizer:
    if not pieces:
        return tokenizer
    description = tokenizer.to_dict()
    model, names = description["model"], [*tokenizer.pieces, *pieces]
    if tokenizer.model == "Unigram":
        # Above the rarest piece's score, a whole word beats nearly every pair of pieces.
        score = min(score for _, score in model["vocab"]) / 2
        model["vocab"] += [[piece, score] for piece in names[len(model["vocab"]) :]]
    else:
        model["vocab"] = {piece: token for token, piece in enumerate(names) if piece}
        if tokenizer.model == "BPE":
            model["ignore_merges"] = True  # A word that is in the vocabulary needs no merges.
    return Tokenizer.from_dict(description)
