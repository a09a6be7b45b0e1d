"""The tokenizer: text to ids and back."""

import hashlib
import json
import os
import pickle
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from types import MappingProxyType
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from firth.analysis.analyzer import Analyzer
from firth.arrays import Array
from firth.core.ragged import Ragged
from firth.core.workers import thread_count
from firth.corpus.corpus import CorpusLike, as_corpus
from firth.errors import InputError, check_integer, check_number, import_extra
from firth.io.files import Location
from firth.native.pool import ScratchPool
from firth.native.runner import Program
from firth.native.text_table import try_on_text
from firth.subword import explain
from firth.subword.alignment import align
from firth.subword.chunks import cut_chunks
from firth.subword.compiled import AllowSpecial, CompiledTokenizer
from firth.subword.description import JsonObject
from firth.subword.formats import schema
from firth.subword.formats.classes import role_token
from firth.subword.formats.components import LoadOptions, Unit, describe_plain
from firth.subword.formats.reading import read
from firth.subword.formats.writing import Format, write
from firth.subword.inputs import Direction, ModelInputs, Padding, Strategy, Truncation, assemble
from firth.subword.models import model_type
from firth.subword.models.bpe import BPE
from firth.subword.models.unigram import Unigram
from firth.subword.pipeline.batches import BLOCK, encode_texts, visit_ids
from firth.subword.pipeline.block import ALL_MARKS, WHOLE
from firth.subword.pipeline.load import ManyTexts, locate_texts
from firth.subword.pipeline.lookup import EncodedIds
from firth.subword.pipeline.programs import PipelineMode
from firth.subword.rule import PieceSplitter
from firth.subword.streaming import DecodeStream
from firth.subword.tokenization import Alternative, Merge, MergeStep, Tokenization
from firth.subword.training.settings import (
    LearningKeywords,
    ModelName,
    TokenizerKeywords,
)
from firth.subword.transformers.settings import USUAL_TOKENS, configured

TrainingText = CorpusLike | Mapping[str, int]
"""A corpus, words with their counts, or with `weights` or `balance` a list of either."""


class Tokenizer:
    """A subword tokenizer. It never changes, and is safe across threads, forks and pickling.

    >>> tokenizer = Tokenizer.load("openai-community/gpt2")
    >>> tokenizer.encode("Hello world")
    [15496, 995]

    Methods that encode take `template`, whether to add the file's tokens around a text, and
    `allow_special`: True, or the special tokens that may match in it. By default they stay text.
    """

    def __init__(
        self, description: Mapping[str, Any], config: Mapping[str, Any] | None = None
    ) -> None:
        """Use `load` or `from_dict`: this keeps its arguments, which must not change."""
        self._compiled = CompiledTokenizer(description)
        self._config = config or {}
        self._programs = self._compiled.pipeline.programs(PipelineMode("ids"))
        self._skips_special = self._compiled.dialect != "tiktoken"

    @classmethod
    def load(
        cls,
        source: Location,
        *,
        pattern: str | None = None,
        special_tokens: Mapping[str, int] | None = None,
        lowercase: bool | None = None,
        revision: str | None = None,
    ) -> Self:
        """Read a file in any format, a folder, or a model on the Hugging Face hub.

        A folder or a name gives the ids of transformers' `AutoTokenizer`, and a file those of the
        library that owns its format.

        Parameters
        ----------
        pattern
            For a tiktoken file that is not well known: its split pattern, or the name of one.
        special_tokens
            For a tiktoken file: its special tokens and their ids.
        lowercase
            For a vocab.txt. By default its tokenizer_config.json decides, or else its pieces.
        revision
            For a hub name: a branch, tag or commit.
        """
        options = LoadOptions(pattern, special_tokens, lowercase)
        return read(source, cls, options, revision)

    @classmethod
    def from_dict(cls, description: Mapping[str, Any]) -> Self:
        """From a description in the schema of tokenizer.json."""
        return cls(schema.read(_copy(description)))

    @classmethod
    def plain(cls, unit: Unit, pieces: Iterable[str] = ()) -> Self:
        """A tokenizer of `bytes`, or of the given `characters` or `words` and `<unk>`."""
        return cls(describe_plain(unit, pieces))

    @staticmethod
    def train(
        corpus: TrainingText,
        model: ModelName | None = None,
        vocab_size: int | None = None,
        **settings: Unpack[TokenizerKeywords],
    ) -> "Tokenizer":
        """Learn a `bpe`, `superbpe`, `wordpiece` or `unigram` tokenizer; see `TokenizerTrainer`."""
        return trained(corpus, {"model": model, "vocab_size": vocab_size, **settings})[0]

    def extend(
        self, corpus: TrainingText, pieces: int, **settings: Unpack[LearningKeywords]
    ) -> "Tokenizer":
        """A tokenizer with this one's ids, and so many more pieces learned from a corpus."""
        return self.train(corpus, like=self, add=pieces, **settings)

    def prune(
        self, corpus: CorpusLike, vocab_size: int | None = None, *, threads: int | None = None
    ) -> "Tokenizer":
        """A tokenizer without the pieces that a corpus does not use, or with only the most used.

        The pieces that remain keep their order, and get new ids.
        """
        from firth.subword.training.pruning import prune

        return Tokenizer(
            prune(self._compiled, as_corpus(corpus), vocab_size, threads), self._config
        )

    def initial_embeddings(self, old: "Tokenizer", embeddings: ArrayLike) -> Array:
        """A row for each id, given those of the tokenizer that this one was made from.

        An old piece keeps its row, and a new one gets the mean of the old pieces that spell it.
        """
        from firth.subword.training.embeddings import initial_embeddings

        return initial_embeddings(self._compiled, old._compiled, embeddings)

    def to_dict(self) -> dict[str, Any]:
        """A copy of the description, in the schema of tokenizer.json."""
        return _copy(self._compiled.completed())  # type: ignore[no-any-return]

    @cached_property
    def sha256(self) -> str:
        """The checksum of `to_dict()` as JSON, by which shards know their tokenizer."""
        return hashlib.sha256(json.dumps(self._compiled.completed()).encode()).hexdigest()

    def save(self, path: Location, format: Format | None = None) -> None:
        """Write a tokenizer.json, or a tiktoken file if the suffix or `format` says so."""
        write(self._compiled, path, format)

    def to_transformers(self, **settings: Any) -> Any:
        """A transformers tokenizer that encodes and decodes with firth.

        `settings` are special tokens such as `pad_token`, `padding_side`, `add_prefix_space`, and
        the like. As all of transformers' do, the result matches special tokens in a text.
        """
        import_extra("transformers", "neural")
        from firth.subword.transformers.backend import FirthTokenizer

        return FirthTokenizer(*configured(self._compiled, self._config, settings))

    def word_rule(self) -> Analyzer:
        """The rule whose words are this tokenizer's pieces; `Corpus(words=tokenizer)` uses it."""
        splitter = PieceSplitter(Tokenizer, self.to_dict())
        splitter.tokenizer = self
        return Analyzer(splitter)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._compiled.description, self._config)

    def __repr__(self) -> str:
        return f"<Tokenizer: {self.model}, {self.vocab_size:,} ids>"

    @property
    def model(self) -> str:
        """BPE, WordPiece, Unigram or WordLevel."""
        return model_type(JsonObject(self._compiled.description).child("model"))

    @property
    def vocab_size(self) -> int:
        """One more than the largest id."""
        return self._compiled.size

    @cached_property
    def pieces(self) -> Sequence[str]:
        """The vocabulary by id. An id that is not in use has an empty piece."""
        return tuple(self._compiled.pieces.get(number, "") for number in range(self.vocab_size))

    @property
    def vocabulary(self) -> Mapping[str, int]:
        """The id of each piece, added and special tokens included."""
        return MappingProxyType(self._compiled.vocabulary)

    @property
    def special_tokens(self) -> Mapping[str, int]:
        """The id of each token that matches text only with `allow_special`."""
        return MappingProxyType(self._compiled.special)

    @property
    def unknown_id(self) -> int | None:
        """The token that stands for text which no piece covers, if there is one."""
        return self._compiled.unknown_id

    def encode(
        self, text: str, template: bool = True, allow_special: AllowSpecial = False
    ) -> list[int]:
        """The ids of a text, never cut or padded."""
        # A short text takes less time than setting up a batch of one.
        if type(text) is str and len(text) < BLOCK:
            pool = self._programs if allow_special is False else self._programs_for(allow_special)
            program = pool.take()
            count = try_on_text(program, text, ALL_MARKS if template else WHOLE)
            ids: list[int] = program.output.view[:count].tolist() if count > 0 else []
            pool.give_back(program)
            if count >= 0:
                return ids
        values = self.encode_batch([_checked(text)], template, allow_special).values
        if len(values) > 4 * self.vocab_size:  # Share one object among the uses of an id.
            values = np.arange(self.vocab_size).astype(object).take(values)
        return values.tolist()  # type: ignore[no-any-return]

    def encode_batch(
        self,
        texts: ManyTexts,
        template: bool = True,
        allow_special: AllowSpecial = False,
        *,
        threads: int | None = None,
    ) -> Ragged:
        """A row of int32 ids for each text. Threads share even a single long text."""
        return self._compiled.encode(texts, template, allow_special, threads)

    def visit_ids(
        self,
        texts: ManyTexts,
        visit: Callable[[int, int, EncodedIds, int], None],
        threads: int | None,
    ) -> None:
        """As `pipeline.batches.visit_ids`, with no template and every special token allowed."""
        compiled, located = self._compiled, locate_texts(texts, WHOLE)
        mode = PipelineMode("ids", compiled.allowed(True))
        visit_ids(compiled.pipeline, mode, located, thread_count(threads), visit)

    def count(self, text: str, template: bool = True, allow_special: AllowSpecial = False) -> int:
        """The number of ids that `encode` gives."""
        if isinstance(text, str) and len(text) < BLOCK:
            return len(self.encode(text, template, allow_special))
        return len(self.encode_batch([_checked(text)], template, allow_special).values)

    def sample(
        self,
        texts: ManyTexts,
        template: bool = True,
        allow_special: AllowSpecial = False,
        *,
        dropout: float | None = None,
        alpha: float | None = None,
        seed: int | None = None,
        threads: int | None = None,
    ) -> Ragged:
        """Encode each text with a random split. The same texts and seed give the same ids.

        BPE skips each merge with the probability `dropout`: by default the file's, or 0.1.
        Unigram draws a split in proportion to its probability to the power `alpha`, by default 0.1.
        """
        model = self._compiled.model
        if isinstance(model, BPE) and alpha is None:
            strength = (model.dropout or 0.1) if dropout is None else dropout
            check_number("dropout", strength, 0, 1)
        elif isinstance(model, Unigram) and dropout is None:
            strength = 0.1 if alpha is None else alpha
            check_number("alpha", strength, 0, 1e6)
        else:
            raise InputError(
                f"BPE samples with dropout and Unigram with alpha; this is {self.model}"
            )
        seed = int.from_bytes(os.urandom(7)) if seed is None else seed
        check_integer("seed", seed, 0)
        mode = PipelineMode("sample", self._compiled.allowed(allow_special))
        located = locate_texts(texts, ALL_MARKS if template else WHOLE)
        return encode_texts(
            self._compiled.pipeline, mode, located, thread_count(threads), seed, strength
        )

    def tokenize(
        self, text: str, template: bool = True, allow_special: AllowSpecial = False
    ) -> Tokenization:
        """The ids of a text with their pieces, offsets and words."""
        compiled = self._compiled
        traced = align(compiled, (_checked(text),), allow_special)
        before, after = (
            (compiled.pipeline.prefix, compiled.pipeline.suffix) if template else ((), ())
        )
        ids = [*before, *traced.ids.tolist(), *after]
        spans = zip(traced.starts.tolist(), traced.ends.tolist(), strict=True)
        offsets = [*[(0, 0)] * len(before), *spans, *[(0, 0)] * len(after)]
        words = [None] * len(before) + traced.words.tolist() + [None] * len(after)
        return Tokenization(text, ids, list(map(compiled.pieces.__getitem__, ids)), offsets, words)

    def prepare(
        self,
        texts: ManyTexts,
        pairs: ManyTexts | None = None,
        *,
        template: bool = True,
        allow_special: AllowSpecial = False,
        offsets: bool = False,
        max_length: int | None = None,
        truncate: Strategy = "longest_first",
        truncate_side: Direction | None = None,
        overflow: bool = False,
        stride: int = 0,
        pad_id: int | None = None,
        pad_to: int | None = None,
        pad_multiple: int = 1,
        pad_side: Direction | None = None,
        threads: int | None = None,
    ) -> ModelInputs:
        """Padded arrays for a neural model.

        Parameters
        ----------
        pairs
            A second text for each of `texts`.
        offsets
            Whether to find offsets and word ids too.
        max_length
            The most tokens in a row, the template's included. Nothing is cut without it.
        overflow, stride
            Keep what is cut off as further rows, each of which repeats `stride` tokens of the last.
        pad_id
            By default the file's padding token.
        pad_side, truncate_side
            By default the model's, or else the right.
        pad_to, pad_multiple
            The width, by default that of the longest row, and a number to round it up to.
        """
        compiled = self._compiled
        pad_side = pad_side or self._config.get("padding_side", "right")
        truncate_side = truncate_side or self._config.get("truncation_side", "right")
        truncation = Truncation(max_length, truncate, truncate_side, overflow, stride)
        padding = Padding(
            self._pad_id() if pad_id is None else pad_id, pad_to, pad_multiple, pad_side
        )
        sides = [
            align(compiled, side, allow_special, threads)
            if offsets
            else compiled.encode(side, False, allow_special, threads)
            for side in (texts, pairs)
            if side is not None
        ]
        first, second = len(sides[0].offsets) - 1, len(sides[-1].offsets) - 1
        if first != second:
            raise InputError(f"there are {first:,} texts but {second:,} pairs")
        forms = compiled.template if template else compiled.template.bare()
        return assemble(forms.single if pairs is None else forms.pair, sides, truncation, padding)

    def chunks(
        self, text: str, max_tokens: int, *, overlap: int = 0, template: bool = True
    ) -> list[str]:
        """Parts of a text that each encode to `max_tokens` at most, cut between words if possible.

        Joined, they are the text, unless each repeats about `overlap` tokens of the one before.
        """
        check_integer("max_tokens", max_tokens, 1)
        check_integer("overlap", overlap, 0)
        traced = align(self._compiled, (_checked(text),))
        return cut_chunks(text, traced, partial(self.count, template=template), max_tokens, overlap)

    def merges_of(self, word: str | Tokenization) -> list[MergeStep]:
        """For BPE: a word's pieces before any merge, and after each.

        For a word as it stands in a text, give its tokens: `tokenize(text)[3:5]`.
        """
        return explain.merge_steps(self._compiled, word)

    def alternatives(self, text: str | Tokenization, n: int = 5) -> list[Alternative]:
        """For Unigram: the `n` most probable splits of a short text or its tokens, best first."""
        return explain.alternatives(self._compiled, text, n)

    def decode(self, ids: Iterable[int], skip_special: bool | None = None) -> str:
        """The text of some ids. Bytes that are not UTF-8 become U+FFFD.

        By default special tokens are left out, except by a tiktoken file, whose library keeps them.
        """
        skip = self._skips_special if skip_special is None else bool(skip_special)
        return self._compiled.decode(ids, skip)

    def decode_batch(
        self, rows: Ragged | Iterable[Iterable[int]], skip_special: bool | None = None
    ) -> list[str]:
        """As `decode`, for each row of ids."""
        skip = self._skips_special if skip_special is None else bool(skip_special)
        return self._compiled.denormalize(self._compiled.decoding.decode_batch(rows, skip))

    def decode_stream(self, skip_special: bool | None = None) -> DecodeStream:
        """A decoder for ids that come one or a few at a time, as a model generates them."""
        inner = self._compiled.decoding.inner_texts if not self._compiled.denormalizer else {}
        return DecodeStream(partial(self.decode, skip_special=skip_special), inner)

    def _programs_for(self, allow_special: AllowSpecial) -> ScratchPool[Program[Any]]:
        if allow_special is True:
            return self._compiled.pipeline.programs(self._all_allowed)
        return self._compiled.pipeline.programs(
            PipelineMode("ids", self._compiled.allowed(allow_special))
        )

    @cached_property
    def _all_allowed(self) -> PipelineMode:
        return PipelineMode("ids", self._compiled.allowed(True))

    def _pad_id(self) -> int | None:
        if token := role_token(JsonObject(self._config), "pad"):
            return self._compiled.special[token]
        root = JsonObject(self._compiled.description)
        if root.fields.get("padding") is not None:
            return root.child("padding").integer("pad_id", high=self.vocab_size - 1)
        return next(
            (self._compiled.special[t] for t in USUAL_TOKENS["pad"] if t in self._compiled.special),
            None,
        )


def trained(corpus: TrainingText, settings: Mapping[str, Any]) -> tuple[Tokenizer, list[Merge]]:
    """A new tokenizer and its merges. One that is `like` a model's keeps that model's settings."""
    from firth.subword.training.trainer import TokenizerTraining

    training, like = TokenizerTraining().set_params(**settings), settings.get("like")
    if like is None:
        description, merges = training.learn(corpus, None)
        return Tokenizer(description), merges
    like = like if isinstance(like, Tokenizer) else Tokenizer.load(like)
    description, merges = training.learn(corpus, like._compiled.completed())
    return Tokenizer(description, like._config), merges


def _checked(text: str) -> str:
    if not isinstance(text, str):
        hint = "decode it first" if isinstance(text, bytes) else "encode_batch takes many"
        raise TypeError(f"expected a str, not {type(text).__name__}: {hint}")
    return text


def _copy(description: Mapping[str, Any]) -> Any:
    """A deep copy, ten times as fast as `deepcopy`. The bytes never leave this function."""
    return pickle.loads(pickle.dumps(description))
