"""A transformers tokenizer whose encoding and decoding are firth's."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from transformers import AddedToken, BatchEncoding, PreTrainedTokenizerBase
from transformers.tokenization_utils_base import TruncationStrategy
from transformers.utils.generic import PaddingStrategy

from firth.errors import InputError
from firth.io.files import Location, replacing
from firth.subword.compiled import CompiledTokenizer
from firth.subword.description import JsonObject
from firth.subword.formats.classes import edge_template, role_token
from firth.subword.formats.components import added_token
from firth.subword.formats.pretrained import CONFIG, TOKEN_FLAGS
from firth.subword.formats.reading import read
from firth.subword.formats.writing import write
from firth.subword.inputs import InputRows, Padding, Truncation
from firth.subword.transformers.batches import BatchRequest, as_lists, as_sides
from firth.subword.transformers.encodings import RowEncodings
from firth.subword.transformers.settings import KEPT_SETTINGS, configured


class FirthTokenizer(PreTrainedTokenizerBase):
    """What `Tokenizer.to_transformers` gives. It fills in the methods that a backend must have."""

    def __init__(self, compiled: CompiledTokenizer, config: Mapping[str, Any]) -> None:
        self._compiled = compiled
        settings = {name: value for name, value in config.items() if name in KEPT_SETTINGS}
        node = JsonObject(config, CONFIG)
        for name, value in config.items():
            if name.endswith("_token") and isinstance(value, str | dict):
                settings[name] = role_token(node, name.removesuffix("_token"))
        extra = config.get("extra_special_tokens") or config.get("additional_special_tokens") or []
        if isinstance(extra, list):
            extra = [token["content"] if isinstance(token, dict) else token for token in extra]
        self.add_prefix_space = bool(config.get("add_prefix_space"))
        super().__init__(**settings, extra_special_tokens=extra)  # type: ignore[no-untyped-call]

    @classmethod
    def from_pretrained(  # type: ignore[override]
        cls, source: Location, *, revision: str | None = None, **settings: Any
    ) -> "FirthTokenizer":
        def build(description: Mapping[str, Any], config: Mapping[str, Any]) -> FirthTokenizer:
            return cls(*configured(CompiledTokenizer(description), config, settings))

        return read(source, build, revision=revision)

    @property
    def is_fast(self) -> bool:
        """To transformers, this means that there are offsets."""
        return True

    @property
    def _tokenizer(self) -> SimpleNamespace:
        """Where the token classification pipeline looks for the mark of a word's later pieces."""
        prefix = self._compiled.description["model"].get("continuing_subword_prefix")
        return SimpleNamespace(model=SimpleNamespace(continuing_subword_prefix=prefix))

    def __len__(self) -> int:
        return self._compiled.size

    @property
    def vocab_size(self) -> int:
        """Without the added tokens."""
        return self._compiled.model.id_bounds[0]

    @property
    def vocab(self) -> dict[str, int]:
        return self.get_vocab()

    def get_vocab(self) -> dict[str, int]:
        return dict(self._compiled.vocabulary)

    def get_added_vocab(self) -> dict[str, int]:
        return {token.content: token.id for token in self._compiled.added}

    added_tokens_encoder = property(get_added_vocab)

    @property
    def added_tokens_decoder(self) -> dict[int, Any]:
        fields = map(asdict, self._compiled.added)
        return {token.pop("id"): AddedToken(**token) for token in fields}

    def _convert_token_to_id_with_added_voc(self, token: str) -> int | None:
        known = self._compiled.vocabulary
        return known[token] if token in known else known.get(self.unk_token)

    def _convert_id_to_token(self, index: int) -> str | None:
        return self._compiled.pieces.get(int(index))

    def convert_ids_to_tokens(self, ids: Any, skip_special_tokens: bool = False) -> Any:
        if isinstance(ids, int):
            return self._convert_id_to_token(ids)
        skipped = set(self.all_special_ids if skip_special_tokens else ())
        return [self._convert_id_to_token(n) for n in map(int, ids) if n not in skipped]

    def convert_tokens_to_string(self, tokens: list[str]) -> str:
        known = self._compiled.vocabulary
        if all(token in known for token in tokens):
            return self._compiled.decode([known[token] for token in tokens], False)
        return self._compiled.decoding.join(list(tokens))

    def num_special_tokens_to_add(self, pair: bool = False) -> int:
        return sum(isinstance(item.content, int) for item in self._compiled.template[bool(pair)])

    @property
    def add_bos_token(self) -> bool:
        return bool(self._compiled.template.single[0].content == self.bos_token_id)

    @add_bos_token.setter
    def add_bos_token(self, value: bool) -> None:
        self._set_edges(value, self.add_eos_token)

    @property
    def add_eos_token(self) -> bool:
        return bool(self._compiled.template.single[-1].content == self.eos_token_id)

    @add_eos_token.setter
    def add_eos_token(self, value: bool) -> None:
        self._set_edges(self.add_bos_token, value)

    def _set_edges(self, start: bool, end: bool) -> None:
        config = {
            **self.special_tokens_map,
            "add_bos_token": bool(start),
            "add_eos_token": bool(end),
        }
        self._change(post_processor=edge_template(JsonObject(config), self._compiled.vocabulary))

    def _change(self, **fields: Any) -> None:
        self._compiled = CompiledTokenizer({**self._compiled.description, **fields})

    def _add_tokens(self, new_tokens: Sequence[Any], special_tokens: bool = False) -> int:
        """Return how many are new or have new flags."""
        compiled, changed = self._compiled, 0
        tokens, size = {token.content: asdict(token) for token in compiled.added}, compiled.size
        for token in new_tokens:
            if isinstance(token, str):
                token = AddedToken(token, special=special_tokens)
            if not (content := token.content):
                continue
            if content in tokens:
                number = tokens[content]["id"]
            else:
                number = compiled.vocabulary.get(content, size)
            flags = {name: getattr(token, name) for name in TOKEN_FLAGS}
            entry = added_token(number, content, **flags) | {
                "special": token.special or special_tokens
            }
            changed += tokens.get(content) != entry
            tokens[content], size = entry, max(size, number + 1)
        if changed:
            listed = compiled.description.get("added_tokens") or []
            own = {entry["content"]: entry for entry in listed}  # They may have firth's own fields.
            self._change(added_tokens=[own.get(key, {}) | entry for key, entry in tokens.items()])
        return changed

    def tokenize(
        self, text: str, pair: str | None = None, add_special_tokens: bool = False, **kwargs: Any
    ) -> list[str]:
        ids = self._encode_plus(text, pair, add_special_tokens, **kwargs)["input_ids"]
        return list(map(self._compiled.pieces.__getitem__, ids))

    def _encode_plus(
        self,
        text: Any,
        text_pair: Any = None,
        add_special_tokens: bool = True,
        padding_strategy: PaddingStrategy = PaddingStrategy.DO_NOT_PAD,
        truncation_strategy: TruncationStrategy = TruncationStrategy.DO_NOT_TRUNCATE,
        max_length: int | None = None,
        stride: int = 0,
        is_split_into_words: bool = False,
        pad_to_multiple_of: int | None = None,
        padding_side: Any = None,
        return_tensors: Any = None,
        return_token_type_ids: bool | None = None,
        return_attention_mask: bool | None = None,
        return_overflowing_tokens: bool = False,
        return_special_tokens_mask: bool = False,
        return_offsets_mapping: bool = False,
        return_length: bool = False,
        verbose: bool = True,
        split_special_tokens: bool | None = None,
        **kwargs: Any,
    ) -> BatchEncoding:
        if kwargs.get("sanitize_control_tokens"):
            raise NotImplementedError("firth's tokenizer cannot sanitize control tokens")
        sides, is_batch = as_sides(text, text_pair, is_split_into_words)
        side: Any = self.truncation_side
        truncation, padding = Truncation(None, "longest_first", side, False, 0), None
        if truncation_strategy != TruncationStrategy.DO_NOT_TRUNCATE:
            overflow, strategy = bool(return_overflowing_tokens), truncation_strategy.value
            truncation = Truncation(max_length, strategy, side, overflow, stride * overflow)
        if padding_strategy != PaddingStrategy.DO_NOT_PAD:
            width = max_length if padding_strategy == PaddingStrategy.MAX_LENGTH else None
            side = padding_side or self.padding_side
            padding = Padding(self.pad_token_id, width, pad_to_multiple_of or 1, side)
        as_text = (
            self.split_special_tokens if split_special_tokens is None else split_special_tokens
        )
        request = BatchRequest(
            self._compiled,
            sides,
            is_split_into_words,
            add_special_tokens,
            not as_text,
            truncation,
            padding,
        )
        inputs, bounds = rows = request.rows(return_offsets_mapping)
        columns = {"input_ids": inputs.ids}
        for name, wanted, column in (
            ("token_type_ids", return_token_type_ids, inputs.type_ids),
            ("attention_mask", return_attention_mask, inputs.attention_mask),
        ):
            if name in self.model_input_names if wanted is None else wanted:
                columns[name] = column
        if return_special_tokens_mask:
            columns["special_tokens_mask"] = (inputs.sequence_ids < 0).astype(np.int64)
        if inputs.offsets is not None:
            columns["offset_mapping"] = inputs.offsets

        data = _by_row(columns, rows, return_tensors is not None)
        lengths = np.diff(bounds)
        longest: Any = range(lengths.max(initial=0))
        self._eventual_warn_about_too_long_sequence(longest, max_length, verbose)
        if not (is_batch or return_tensors or return_overflowing_tokens):
            data = {name: values[0] for name, values in data.items()}
        if return_length:
            data["length"] = lengths.tolist()
        if return_overflowing_tokens:
            data["overflow_to_sample_mapping"] = inputs.sources.tolist()
        align = (lambda: rows) if return_offsets_mapping else request.rows
        encodings: Any = RowEncodings(len(lengths), len(sides), align, self._compiled.pieces)
        return BatchEncoding(data, encodings, return_tensors, n_sequences=len(sides))

    def _decode(
        self,
        token_ids: Any,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
        **kwargs: Any,
    ) -> str:
        ids = token_ids["input_ids"] if isinstance(token_ids, dict) else token_ids
        ids = [ids] if isinstance(ids, int) else list(ids)
        try:
            text = self._compiled.decode(ids, bool(skip_special_tokens))
        except InputError:  # A model may have more outputs than its tokenizer has pieces.
            ids = [number for number in ids if number < 0 or number in self._compiled.pieces]
            text = self._compiled.decode(ids, bool(skip_special_tokens))
        cleans_up = clean_up_tokenization_spaces
        if cleans_up is None:
            cleans_up = self.clean_up_tokenization_spaces
        # As in transformers, which spares BPE: its spaces are the text's own.
        is_bpe = "merges" in self._compiled.description["model"]
        return self.clean_up_tokenization(text) if cleans_up and not is_bpe else text

    def _save_pretrained(
        self,
        save_directory: Any,
        file_names: tuple[str, ...],
        legacy_format: bool | None = None,
        filename_prefix: str | None = None,
    ) -> tuple[str, ...]:
        """Write tokenizer.json, under a class that every reader knows and that follows the file."""
        prefix = f"{filename_prefix}-" * bool(filename_prefix)
        file, config = (Path(save_directory, prefix + name) for name in ("tokenizer.json", CONFIG))
        write(self._compiled, file, "json")
        settings = json.loads(config.read_bytes())
        settings["tokenizer_class"] = "PreTrainedTokenizerFast"
        settings |= {"model_input_names": self.model_input_names, "padding_side": self.padding_side}
        with replacing(config) as path:
            path.write_text(json.dumps(settings, indent=2, ensure_ascii=False) + "\n", "utf-8")
        return (*file_names, str(file))


def _by_row(columns: Mapping[str, Any], rows: InputRows, as_arrays: bool) -> dict[str, Any]:
    """Each column as a list of rows, or for tensors as a matrix, if the rows are equally long."""
    lengths = np.diff(rows.bounds)
    if as_arrays and len(lengths) and (lengths == lengths[0]).all():
        shape = len(lengths), lengths[0]
        return {name: flat.reshape(shape + flat.shape[1:]) for name, flat in columns.items()}
    return {name: as_lists(flat, rows.bounds) for name, flat in columns.items()}
