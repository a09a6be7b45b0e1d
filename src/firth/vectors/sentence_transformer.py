"""Transformers that encode sentences, in the layout of sentence-transformers."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from firth.arrays import Floats
from firth.core.pytorch import import_torch
from firth.corpus.corpus import CorpusLike, as_corpus, listed_texts
from firth.errors import InputError, import_extra
from firth.io.files import Location
from firth.io.storage import Part, Stored
from firth.io.streams import reading_errors
from firth.subword.formats.sources import find, is_hub_name
from firth.vectors.transformer import load_transformer

_TEXTS_A_BATCH = 32
_POOLINGS = ("mean_tokens", "cls_token")


class SentenceTransformer:
    """A transformer whose last layer is pooled to a row. It is loaded when it is first used."""

    def __init__(self, source: Location) -> None:
        self.source = source

    @classmethod
    def load(cls, source: Location) -> Self:
        encoder = cls(source)
        encoder.transform([])
        return encoder

    def transform(self, X: CorpusLike) -> Floats:
        listed = listed_texts(X)
        texts = listed if isinstance(listed, list | tuple) else list(as_corpus(X))
        rows = np.zeros((len(texts), self._loaded[0].config.hidden_size), np.float32)
        # Texts of one length need little padding. A blank one keeps its zeros.
        filled = (at for at, text in enumerate(texts) if text.strip())
        order = sorted(filled, key=lambda at: len(texts[at]))
        for start in range(0, len(order), _TEXTS_A_BATCH):
            batch = order[start : start + _TEXTS_A_BATCH]
            rows[batch] = self._pooled([texts[at] for at in batch])
        return rows

    def stored(self) -> Part | None:
        """Its name on the hub. No saved file holds a path."""
        return Part({}, {"name": self.source}) if _is_on_hub(self.source) else None

    @classmethod
    def restore(cls, stored: Stored) -> Self:
        if not _is_on_hub(name := stored.field("name", str)):
            raise InputError(f"{stored.name} needs the hub's model {name!r}, which is a path here")
        return cls(name)

    def __reduce__(self) -> tuple[Any, ...]:
        return SentenceTransformer, (self.source,)

    @cached_property
    def _loaded(self) -> tuple[Any, Any, int, str]:
        """The model, its tokenizer, the most tokens that it reads, and its pooling."""
        source = self.source
        modules = {str(m.get("type")).rpartition(".")[2] for m in _config(source, "modules.json")}
        pooling = dict(_config(source, "1_Pooling/config.json"))
        modes = [
            key.removeprefix("pooling_mode_") for key, is_on in pooling.items() if is_on is True
        ]
        modes = [mode for mode in modes if mode != "include_prompt"]
        if modules - {"Transformer", "Pooling", "Normalize"} or modes not in [
            [m] for m in _POOLINGS
        ]:
            raise InputError(
                f"{source} does more than take the mean or the first of its tokens' vectors: "
                "load it with sentence-transformers, and pass that object"
            )
        model, _ = load_transformer(source)
        name = source if _is_on_hub(source) else Path(source).expanduser()
        tokenizer = import_extra("transformers", "neural").AutoTokenizer.from_pretrained(
            name, trust_remote_code=False
        )
        length = dict(_config(source, "sentence_bert_config.json")).get("max_seq_length")
        return model, tokenizer, length or min(tokenizer.model_max_length, 512), modes[0]

    def _pooled(self, texts: Sequence[str]) -> Any:
        model, tokenizer, length, pooling = self._loaded
        inputs = tokenizer(
            texts, padding=True, truncation=True, max_length=length, return_tensors="pt"
        )
        with import_torch().inference_mode():
            states, mask = model(**inputs).last_hidden_state, inputs["attention_mask"][..., None]
            pooled = (
                states[:, 0] if pooling == "cls_token" else (states * mask).sum(1) / mask.sum(1)
            )
        return pooled.numpy()


def is_sentence_transformer(source: Location) -> bool:
    """Whether a folder or a model on the hub has a transformer, and not just a table."""
    if Path(source, "0_StaticEmbedding").expanduser().is_dir():
        return False
    return bool(_config(source, "1_Pooling/config.json"))


def _is_on_hub(source: Location) -> bool:
    return is_hub_name(source, Path(source).expanduser())


def _config(source: Location, name: str) -> Any:
    if (file := find(source, None)[1](name)) is None:
        return {}
    with reading_errors(file):
        return json.loads(Path(file).read_bytes())
