"""The explorer's answers about tokenizers."""

from itertools import groupby
from typing import TYPE_CHECKING

from firth.explore.query import MAX_TEXT_LENGTH, Answer, ApiQuery

if TYPE_CHECKING:
    from firth.subword.tokenization import Tokenization
    from firth.subword.tokenizer import Tokenizer

MAX_EXPLAINED_LENGTH = 100

_SPACE_MARK = "▁"
_CLAUSE_ENDS = tuple("。、，；！？")


def summary(name: str, tokenizer: "Tokenizer") -> Answer:
    return {"name": name, "kind": tokenizer.model, "size": tokenizer.vocab_size}


def tokenize(tokenizer: "Tokenizer", query: ApiQuery) -> Answer:
    tokens = tokenizer.tokenize(query.text("text", MAX_TEXT_LENGTH))
    spans = _word_spans(tokens)
    words = {index: _spelled(tokens, span) for span in spans for index in span}
    stretches = list(tokens.stretches())
    return {
        "ids": tokens.ids,
        "pieces": tokens.pieces,
        "offsets": tokens.offsets,
        "unknown": tokenizer.unknown_id,
        "dropped": [text for text, indices in stretches if not indices and text.strip()],
        "stretches": [
            {"text": text, "tokens": list(indices), "word": words.get(indices[0])}
            for text, indices in stretches
            if indices
        ],
    }


def explain(tokenizer: "Tokenizer", query: ApiQuery) -> Answer:
    tokens, span = (_word_in_text if query.all("text") else _typed_word)(tokenizer, query)
    word = tokens[span.start : span.stop]
    answer: Answer = {"word": _spelled(tokens, span), "pieces": word.pieces}
    # An added token is matched before the model sees the text, which would cut it otherwise.
    if span and tokenizer.model == "BPE":
        steps = tokenizer.merges_of(word)
        if steps[-1].pieces == word.pieces:
            answer["merges"] = [step._asdict() for step in steps]
    elif span and tokenizer.model == "Unigram":
        ways = tokenizer.alternatives(word, query.k())
        if any(way.ids == word.ids for way in ways):
            ways.sort(key=lambda way: way.ids != word.ids)  # Among equal scores, the text's own.
            answer["alternatives"] = [way._asdict() for way in ways]
    return answer


def _word_in_text(tokenizer: "Tokenizer", query: ApiQuery) -> tuple["Tokenization", range]:
    """The word that holds the character `at`, or else the next word."""
    tokens = tokenizer.tokenize(query.text("text", MAX_TEXT_LENGTH), template=False)
    at = query.integer("at", 0, MAX_TEXT_LENGTH, low=0)
    later = (span for span in _word_spans(tokens) if tokens.offsets[span[-1]][1] > at)
    return tokens, next(later, range(0))


def _typed_word(tokenizer: "Tokenizer", query: ApiQuery) -> tuple["Tokenization", range]:
    """A word that starts with a space follows another. At a text's start it might get two."""
    word = query.text("word", MAX_EXPLAINED_LENGTH)
    before = "." if word.startswith(" ") else ""
    tokens = tokenizer.tokenize(before + word, template=False)
    skipped = sum(end <= len(before) for _, end in tokens.offsets) if before else 0
    return tokens, range(skipped, len(tokens))


def _word_spans(tokens: "Tokenization") -> list[range]:
    """The tokens of each word.

    SentencePiece does not split a text before its model does, so words also start at spaces and
    clauses, and wherever they would be too long to explain.
    """
    spans: list[range] = []
    stretches = (stretch for stretch in tokens.stretches() if stretch.tokens)
    for word, members in groupby(stretches, lambda stretch: tokens.words[stretch.tokens[0]]):
        previous = None
        for text, indices in members if word is not None else ():
            if (
                previous is None
                or previous.endswith((*_CLAUSE_ENDS, "\n"))
                or text[:1].isspace()
                or tokens.pieces[indices[0]].startswith(_SPACE_MARK)
                or _length(tokens, spans[-1].start, indices[-1]) >= MAX_EXPLAINED_LENGTH
            ):
                spans.append(indices)
            else:
                spans[-1] = range(spans[-1].start, indices.stop)
            previous = text
    return spans


def _length(tokens: "Tokenization", first: int, last: int) -> int:
    return tokens.offsets[last][1] - tokens.offsets[first][0]


def _spelled(tokens: "Tokenization", span: range) -> str:
    """A word's text, with the space before it, on which its pieces may depend."""
    if not span:
        return ""
    text, start, end = tokens.text, tokens.offsets[span[0]][0], tokens.offsets[span[-1]][1]
    start -= text[start - 1 : start] == " " and not text[start : start + 1].isspace()
    return text[start:end][:MAX_EXPLAINED_LENGTH]
