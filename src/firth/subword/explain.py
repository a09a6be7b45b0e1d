"""How a model arrives at its pieces."""

import heapq

import numpy as np

from firth.core.strings import Strings
from firth.errors import InputError, check_integer
from firth.subword.alphabet import fallback_byte, visible
from firth.subword.compiled import CompiledTokenizer
from firth.subword.description import JsonObject
from firth.subword.models.bpe import BPE
from firth.subword.models.unigram import Unigram
from firth.subword.splitter import split_texts
from firth.subword.tokenization import Alternative, MergeStep, Tokenization

MAX_CHARACTERS = 1000
MAX_ALTERNATIVES = 1000


def merge_steps(compiled: CompiledTokenizer, word: str | Tokenization) -> list[MergeStep]:
    """The states of a word as BPE merges it.

    If the text has several words, they are merged one after another.
    """
    model = compiled.model
    if not isinstance(model, BPE):
        raise InputError("only a BPE tokenizer has merges")
    words = Strings.from_bytes(_words(compiled, word))
    if not len(words):
        return []
    finals = model.merge_all(words, False, floor=1).tolist()
    states = model.merge_all(words, False, floor=2**31).tolist()

    names = compiled.pieces | model.unlisted

    def pieces() -> list[str]:
        return [names[token] for state in states for token in state]

    steps = [MergeStep(pieces())]
    for index, final in enumerate(finals):
        one = words.take(np.array([index]))
        for floor in range(len(states[index]) - 1, len(final) - 1, -1):
            old, states[index] = states[index], model.merge_all(one, False, floor)[0].tolist()
            at = next(n for n, token in enumerate(states[index]) if token != old[n])
            rank = np.flatnonzero((model.lefts == old[at]) & (model.rights == old[at + 1]))[-1]
            pair = names[old[at]], names[old[at + 1]]
            steps.append(MergeStep(pieces(), pair, int(rank)))
    return steps


def alternatives(
    compiled: CompiledTokenizer, text: str | Tokenization, n: int
) -> list[Alternative]:
    check_integer("n", n, 1, MAX_ALTERNATIVES)
    if not isinstance(compiled.model, Unigram):
        raise InputError("only a Unigram tokenizer ranks alternatives")
    best: list[tuple[list[int], float]] = [([], 0.0)]
    for word in _words(compiled, text):
        splits = compiled.model.best_splits(word, n)
        # The i-th of one list with the j-th of the other comes after i·j others at least.
        pairs = ((head, tail) for i, head in enumerate(best) for tail in splits[: n // (i + 1)])
        chosen = heapq.nlargest(n, pairs, lambda pair: pair[0][1] + pair[1][1])
        best = [(head[0] + tail[0], head[1] + tail[1]) for head, tail in chosen]
    return [
        Alternative([compiled.pieces[token] for token in ids], ids, score) for ids, score in best
    ]


def _words(compiled: CompiledTokenizer, text: str | Tokenization) -> list[bytes]:
    """What the model is given."""
    if isinstance(text, Tokenization):
        return _words_of_tokens(compiled, text)
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"the text has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}"
        )
    data, starts, ends, _ = split_texts(compiled.words, Strings.encode([text]))
    words = [data[start:end].tobytes() for start, end in zip(starts, ends, strict=True)]
    return [visible(word).encode() for word in words] if compiled.words.to_visible else words


def _words_of_tokens(compiled: CompiledTokenizer, tokens: Tokenization) -> list[bytes]:
    """Spelled from the pieces, since their text on its own may be normalized in another way."""
    if len(tokens) > MAX_CHARACTERS:
        raise InputError(f"there are {len(tokens):,} tokens, and the limit is {MAX_CHARACTERS:,}")
    model, unknown = JsonObject(compiled.description).child("model"), compiled.unknown_id
    prefix = model.get("continuing_subword_prefix", str, "")
    suffix = model.get("end_of_word_suffix", str, "")
    words: dict[int, bytes] = {}
    for token, piece, (start, end), word in zip(
        tokens.ids, tokens.pieces, tokens.offsets, tokens.words, strict=True
    ):
        if word is None:
            continue
        if token == unknown:
            spelled = tokens.text[start:end].encode(errors="replace")
        elif byte := fallback_byte(piece):
            spelled = byte
        else:
            spelled = piece.removeprefix(prefix * (word in words)).encode()
        words[word] = words.get(word, b"") + spelled
    return [word.removesuffix(suffix.encode()) for word in words.values()]
