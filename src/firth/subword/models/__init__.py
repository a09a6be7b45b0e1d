"""The models of tokenizer.json, which turn each piece of pre-tokenized text into ids."""

from collections.abc import Callable, Collection

from firth.subword.description import JsonObject
from firth.subword.models.base import SubwordModel
from firth.subword.models.bpe import BPE
from firth.subword.models.unigram import Unigram
from firth.subword.models.wordpiece import WordPiece


def model_type(node: JsonObject) -> str:
    """The type of a model. Old files do not name it."""
    if "merges" in node.fields:
        implied = "BPE"
    elif isinstance(node.fields.get("vocab"), list):
        implied = "Unigram"
    else:
        implied = "WordPiece" if "continuing_subword_prefix" in node.fields else "WordLevel"
    return node.choice("type", {name: name for name in _MODELS}, implied)


def build_model(node: JsonObject, special: Collection[str], byte_level: bool) -> SubwordModel:
    """The model of a description.

    `special` pieces never match text. With `byte_level`, pieces spell bytes.
    """
    return _MODELS[model_type(node)](node, special, byte_level)


_MODELS: dict[str, Callable[[JsonObject, Collection[str], bool], SubwordModel]] = {
    "BPE": BPE,
    "Unigram": lambda node, special, _: Unigram(node, special),
    "WordLevel": lambda node, special, _: WordPiece(node, special, whole_words=True),
    "WordPiece": lambda node, special, _: WordPiece(node, special, whole_words=False),
}
