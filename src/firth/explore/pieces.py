"""The explorer's answers about tokenizers."""

from typing import TYPE_CHECKING, Any

from firth.explore.query import ApiQuery

if TYPE_CHECKING:
    from firth.subword.tokenization import Tokenization
    from firth.subword.tokenizer import Tokenizer

MAX_TEXT_LENGTH = 20_000
MAX_EXPLAINED_LENGTH = 100


def summary(name: str, tokenizer: "Tokenizer") -> dict[str, Any]:
    return {"name": name, "kind": tokenizer.model, "size": tokenizer.vocab_size}


def tokenize(tokenizer: "Tokenizer", query: ApiQuery) -> dict[str, Any]:
    tokens = tokenizer.tokenize(query.text("text", MAX_TEXT_LENGTH))
    words = _words(tokens)
    return {
        "ids": tokens.ids,
        "pieces": tokens.pieces,
        "offsets": tokens.offsets,
        "stretches": [
            {"text": text, "tokens": list(indices), "word": words.get(tokens.words[indices[0]])}
            for text, indices in tokens.stretches()
            if indices
        ],
    }


def explain(tokenizer: "Tokenizer", query: ApiQuery) -> dict[str, Any]:
    word = query.text("word", MAX_EXPLAINED_LENGTH)
    answer: dict[str, Any] = {"pieces": tokenizer.tokenize(word, template=False).pieces}
    if tokenizer.model == "BPE":
        answer["merges"] = [step._asdict() for step in tokenizer.merges_of(word)]
    elif tokenizer.model == "Unigram":
        answer["alternatives"] = [way._asdict() for way in tokenizer.alternatives(word, query.k())]
    return answer


def _words(tokens: "Tokenization") -> dict[int | None, str]:
    """Each word's text, with the space before it, on which its pieces may depend."""
    text = tokens.text
    spans: dict[int, tuple[int, int]] = {}
    for word, (start, end) in zip(tokens.words, tokens.offsets, strict=True):
        if word is not None:
            start -= text[start - 1 : start] == " " and not text[start : start + 1].isspace()
            spans[word] = spans.get(word, (start, end))[0], end
    return {word: text[start:end][:MAX_EXPLAINED_LENGTH] for word, (start, end) in spans.items()}
