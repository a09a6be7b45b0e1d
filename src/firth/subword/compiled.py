"""A description, checked and made ready to run."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from firth.arrays import Ids
from firth.core.ragged import Ragged
from firth.core.workers import thread_count
from firth.errors import InputError
from firth.subword.alphabet import count_blanks, visible
from firth.subword.decoders import join_bytes, read_decoders
from firth.subword.decoding import Decoding
from firth.subword.description import JsonObject
from firth.subword.models import build_model, model_type
from firth.subword.models.bpe import BPE
from firth.subword.normalizers import normalizer_steps
from firth.subword.pipeline.added import AddedToken
from firth.subword.pipeline.batches import encode_texts
from firth.subword.pipeline.block import ALL_MARKS, WHOLE
from firth.subword.pipeline.load import ManyTexts, locate_texts
from firth.subword.pipeline.programs import Pipeline, PipelineMode
from firth.subword.pipeline.rewrite import Affix
from firth.subword.splitter import normalize_texts, text_pipeline
from firth.subword.templates import read_template, read_trims

AllowSpecial = bool | Collection[str]
"""Whether special tokens in a text become their ids, or which of them do."""


class CompiledTokenizer:
    """A tokenizer's pipeline, model and decoders. Its description must not change afterwards."""

    def __init__(self, description: Mapping[str, Any]) -> None:
        self.description, root = description, JsonObject(description)
        self.dialect = root.child("model").get("dialect", str, "tokenizers")
        """The library whose conventions hold, where they differ."""
        self.words = text_pipeline(root)
        """The steps that take a text to the words which the model sees."""
        self.normalizer = Pipeline(self.words.normalizers, [])
        self._decoders = read_decoders(root)
        self.denormalizer = None
        decoder = JsonObject(root.get("decoder", dict, {}), "decoder")
        if self.dialect == "sentencepiece" and "normalizer" in decoder.fields:
            self.denormalizer = Pipeline(normalizer_steps(decoder), [])

        entries = [
            entry for entry in root.children("added_tokens", []) if entry.get("content", str)
        ]
        self.added = list(map(_added_token, entries))
        self.special = {token.content: token.id for token in self.added if token.special}
        self.model = build_model(
            root.child("model"), self.special, self.words.to_visible is not None
        )
        self.size = self._check_added(entries)
        self.template = read_template(root, self._has_id)
        self.trims = read_trims(root)

        self._sought = self._as_sought(entries)
        words = self.words
        self.pipeline = Pipeline(
            words.normalizers,
            words.pretokenizers,
            words.to_visible,
            self.model,
            [token for token in self._sought if token.content],
            *self.template.edges(),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.description,)

    @cached_property
    def vocabulary(self) -> dict[str, int]:
        return {**self.model.vocabulary, **{token.content: token.id for token in self.added}}

    @cached_property
    def pieces(self) -> dict[int, str]:
        return self.model.pieces() | {token.id: token.content for token in self.added}

    @cached_property
    def unknown_id(self) -> int | None:
        model = JsonObject(self.description).child("model")
        if model.fields.get("unk_id") is not None:
            return model.integer("unk_id", high=self.size - 1)
        token = model.get("unk_token", str, "")
        return self.model.vocabulary.get(token) if token else None

    @cached_property
    def blanks(self) -> Ids:
        """By id, the spaces at each edge of a piece."""
        return count_blanks([self.pieces.get(number, "") for number in range(self.size)])

    @cached_property
    def decoding(self) -> Decoding:
        shown = {token.id: token.content for token in self._sought}
        special = {number for number, content in shown.items() if content in self.special}
        if join_bytes in self._decoders:
            shown |= {number: visible(shown[number].encode()) for number in self._never_bytes()}
        # A mark that is prepended to each text is also prepended to what follows an added token.
        prepends = any(isinstance(s, Affix) and not s.at_end for s in self.words.normalizers)
        breaks = {t.id: t.content for t in self.added if prepends and not t.normalized}
        return Decoding(self._decoders, self.pieces | shown, special, breaks)

    def _never_bytes(self) -> list[int]:
        """The added tokens that the model does not also make of the bytes which they spell."""
        merged = set(self.model.results.tolist()) if isinstance(self.model, BPE) else set()
        return [
            token.id
            for token in self.added
            if token.id not in merged
            and not (len(token.content) == 1 and token.content in self.model.vocabulary)
        ]

    def completed(self) -> dict[str, Any]:
        """The description, with the version and the model's type, which old files leave out."""
        kind = model_type(JsonObject(self.description).child("model"))
        model = {**self.description["model"], "type": kind}
        return {"version": "1.0", **self.description, "model": model}

    def encode(
        self,
        texts: ManyTexts,
        template: bool = False,
        allow_special: AllowSpecial = False,
        threads: int | None = None,
    ) -> Ragged:
        mode = PipelineMode("ids", self.allowed(allow_special))
        located = locate_texts(texts, ALL_MARKS if template else WHOLE)
        return encode_texts(self.pipeline, mode, located, thread_count(threads))

    def decode(self, ids: Iterable[int], skip_special: bool) -> str:
        text = self.decoding.decode(ids, skip_special)
        return self.denormalize([text])[0] if self.denormalizer else text

    def denormalize(self, texts: list[str]) -> list[str]:
        return normalize_texts(self.denormalizer, texts) if self.denormalizer else texts

    def allowed(self, allow_special: AllowSpecial) -> frozenset[int]:
        if allow_special is False:
            return frozenset()
        if isinstance(allow_special, str):
            allow_special = [allow_special]
        if not isinstance(allow_special, Collection):
            return frozenset(self.special.values() if allow_special else ())
        for name in allow_special:
            if name not in self.special:
                raise InputError(f"allow_special names {name!r}, which is not a special token")
        return frozenset(map(self.special.__getitem__, allow_special))

    def _has_id(self, number: int) -> bool:
        return 0 <= number < self.size and (self._gapless or number in self.pieces)

    def _check_added(self, entries: list[JsonObject]) -> int:
        """Return the number of ids. Where the file's id is not the due one, tokenizers moves it."""
        count, size = self.model.id_bounds
        self._gapless = count == size
        new: dict[str, int] = {}
        for entry, token in zip(entries, self.added, strict=True):
            due = self.model.vocabulary.get(token.content)
            if due is None:
                due = new.setdefault(token.content, count + len(new))
            if token.id != due:
                raise entry.error(
                    "id", f"is {token.id}, but the vocabulary makes {token.content!r} {due}"
                )
        if new and not self._gapless and (taken := self.model.pieces().keys() & new.values()):
            raise InputError(f"added_tokens has the id {min(taken)}, which model.vocab has too")
        return max(size, count + len(new))

    def _as_sought(self, entries: list[JsonObject]) -> list[AddedToken]:
        """The added tokens, spelled as they are searched for.

        A token that is looked for in normalized text is normalized too.
        """
        tokens = list(self.added)
        chosen = [
            index
            for index, entry in enumerate(entries)
            if tokens[index].normalized and not entry.get("verbatim", bool, False)
        ]
        if chosen and self.normalizer.normalizers:
            contents = normalize_texts(self.normalizer, [tokens[index].content for index in chosen])
            for index, content in zip(chosen, contents, strict=True):
                tokens[index] = replace(tokens[index], content=content)
        return tokens


def _added_token(entry: JsonObject) -> AddedToken:
    special = entry.get("special", bool, False)
    flags = (entry.get(name, bool, False) for name in ("single_word", "lstrip", "rstrip"))
    normalized = entry.get("normalized", bool, not special)
    return AddedToken(entry.integer("id"), entry.get("content", str), special, normalized, *flags)
