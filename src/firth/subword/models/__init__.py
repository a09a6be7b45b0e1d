"""The models of tokenizer.json, which turn each piece of pre-tokenized text into ids."""

from collections.abc import Callable, Collection

from firth.subword.description import Part
from firth.subword.models.base import Model
from firth.subword.models.bpe import BPE
from firth.subword.models.unigram import Unigram
from firth.subword.models.wordpiece import WordPiece


def model_type(part: Part) -> str:
    """Old files do not name it."""
    if "merges" in part.fields:
        implied = "BPE"
    elif isinstance(part.fields.get("vocab"), list):
        implied = "Unigram"
    else:
        implied = "WordPiece" if "continuing_subword_prefix" in part.fields else "WordLevel"
    return part.choice("type", {name: name for name in _MODELS}, implied)


def build_model(part: Part, special: Collection[str], byte_level: bool) -> Model:
    """`special` pieces never match text. With `byte_level`, pieces spell bytes."""
    return _MODELS[model_type(part)](part, special, byte_level)


_MODELS: dict[str, Callable[[Part, Collection[str], bool], Model]] = {
    "BPE": BPE,
    "Unigram": lambda part, special, _: Unigram(part, special),
    "WordLevel": lambda part, special, _: WordPiece(part, special, whole_words=True),
    "WordPiece": lambda part, special, _: WordPiece(part, special, whole_words=False),
}
