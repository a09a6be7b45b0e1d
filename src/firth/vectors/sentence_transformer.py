"""Transformers that encode sentences, in the layout of sentence-transformers."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from firth.arrays import Floats, offsets_from
from firth.core.pytorch import checked_device, import_torch, quickest_precision, torch_session
from firth.core.ragged import Ragged, row_blocks
from firth.corpus.corpus import CorpusLike
from firth.corpus.texts import text_list
from firth.errors import InputError
from firth.io.files import Location
from firth.io.storage import Part, Stored
from firth.subword.formats.sources import Sibling, is_hub_name
from firth.subword.tokenizer import Tokenizer
from firth.vectors.sentence_layout import Module, SentenceLayout, files_of, read_json, read_layout
from firth.vectors.transformer import load_transformer

_TOKENS_A_BATCH = {"cpu": 2048}
_TOKENS_A_GPU_BATCH = 1 << 15
_MAX_TOKENS = 8192


class _Network(NamedTuple):
    model: Any
    tokenizer: Tokenizer
    layout: SentenceLayout
    modules: list[Callable[[Any], Any]]
    opening: list[int]
    closing: list[int]
    """The ids that the template puts around a text."""
    max_length: int
    prompt_tokens: int


class SentenceTransformer:
    """A transformer with its own prompt, length limit and pooling. It loads when it is first used.

    With `quick` it runs in bfloat16 where that is faster, which moves a cosine by about 0.0001.
    """

    def __init__(
        self, source: Location, device: str = "cpu", threads: int | None = None, quick: bool = False
    ) -> None:
        self.source, self.device, self.threads, self.quick = source, device, threads, quick

    @classmethod
    def load(cls, source: Location) -> Self:
        encoder = cls(source)
        encoder.transform([])
        return encoder

    @property
    def tokenizer(self) -> Tokenizer:
        return self._network.tokenizer

    @property
    def lowercases(self) -> bool:
        """Whether texts are put in lower case before the tokenizer sees them."""
        return self._network.layout.lowercase

    def transform(self, X: CorpusLike) -> Floats:
        """A row for each text, and zeros for a blank one."""
        layout, texts = self._network.layout, text_list(X)
        prompted = [layout.prompt + text for text in texts]
        if layout.lowercase:
            prompted = list(map(str.lower, prompted))
        rows = self._encode(self.tokenizer.encode_batch(prompted, False, threads=self.threads))
        rows[[not text.strip() for text in texts]] = 0
        return rows

    def transform_ids(self, ids: Ragged) -> Floats:
        """As `transform` from tokens, such as a single piece that no text would give alone."""
        prompt = self.tokenizer.encode(self._network.layout.prompt.rstrip(), False)
        return self._encode(Ragged.from_rows(([*prompt, *row] for row in ids.tolist()), np.int32))

    def stored(self) -> Part | None:
        """Its name on the hub. No saved file holds a path."""
        return Part({}, {"name": self.source}) if _is_on_hub(self.source) else None

    @classmethod
    def restore(cls, stored: Stored) -> Self:
        if not _is_on_hub(name := stored.field("name", str)):
            raise InputError(f"{stored.name} needs the hub's model {name!r}, which is a path here")
        return cls(name)

    def __reduce__(self) -> tuple[Any, ...]:
        return SentenceTransformer, (self.source, self.device, self.threads, self.quick)

    @cached_property
    def _network(self) -> _Network:
        device = checked_device(self.device)
        model, tokenizer = load_transformer(self.source)
        layout = read_layout(self.source, sibling := files_of(self.source, None))
        if self.quick:
            model = model.to(quickest_precision(device))
            if device.type == "cpu":
                model.set_attn_implementation("eager")  # A sixth faster on short texts.
        modules = [_module(module, sibling, device) for module in layout.modules]
        bare, framed = (tokenizer.encode("a", template) for template in (False, True))
        opening = framed[: framed.index(bare[0])]
        positions = getattr(model.config, "max_position_embeddings", None)
        length = int(min(filter(None, [layout.max_length, positions, _MAX_TOKENS])))
        prompt = len(opening) + len(tokenizer.encode(layout.prompt, False)) if layout.prompt else 0
        closing = framed[len(opening) + len(bare) :]
        return _Network(
            model.to(device), tokenizer, layout, modules, opening, closing, length, prompt
        )

    def _encode(self, ids: Ragged) -> Floats:
        """Rows of one length go together, so that little is padded."""
        network = self._network
        frame = len(network.opening) + len(network.closing)
        lengths = np.minimum(ids.lengths + frame, network.max_length)
        order = np.argsort(lengths, kind="stable")
        size = _TOKENS_A_BATCH.get(network.model.device.type, _TOKENS_A_GPU_BATCH)
        batches = [order[rows] for rows in row_blocks(offsets_from(lengths[order]), size)]
        with torch_session(self.threads) as torch, torch.inference_mode():
            results = [
                self._pooled([ids[at][: lengths[at] - frame] for at in batch]) for batch in batches
            ]
            # Only an answer shows how wide the rows are.
            rows: Floats = np.concatenate(results or [self._pooled([[0]])[:0]])
        return rows[np.argsort(order)]

    def _pooled(self, rows: list[Any]) -> Floats:
        network, torch = self._network, import_torch()
        framed = [np.r_[network.opening, row, network.closing] for row in rows]
        lengths = np.array([len(row) for row in framed])
        mask = np.arange(max(lengths.max(), 1)) < lengths[:, None]
        ids = np.full(mask.shape, getattr(network.model.config, "pad_token_id", None) or 0)
        ids[mask] = np.concatenate(framed)
        ids, mask = (torch.tensor(array, device=network.model.device) for array in (ids, mask))
        states = network.model(input_ids=ids, attention_mask=mask.long()).last_hidden_state.float()
        if not network.layout.pools_prompt:
            mask[:, : network.prompt_tokens] = False
        pooled = torch.cat([_pool(mode, states, mask) for mode in network.layout.poolings], 1)
        for module in network.modules:
            pooled = module(pooled)
        result: Floats = pooled.cpu().numpy()
        return result


def is_static_model(source: Location) -> bool:
    """Whether a folder or a model on the hub has a table in place of a transformer."""
    sibling = files_of(source, None)
    kinds = {str(module.get("type")) for module in read_json(sibling, "modules.json")}
    is_model2vec = read_json(sibling, "config.json").get("model_type", "model2vec") == "model2vec"
    return is_model2vec or any(kind.endswith(".StaticEmbedding") for kind in kinds)


def _pool(mode: str, states: Any, mask: Any) -> Any:
    """One row for each text, from the states of the tokens where `mask` is true."""
    torch = import_torch()
    positions = torch.arange(1, mask.shape[1] + 1, device=mask.device)
    if mode in ("cls", "lasttoken"):
        chosen = (mask.long() if mode == "cls" else mask * positions).argmax(1)
        return states[torch.arange(len(states)), chosen]
    if mode == "max":
        return states.masked_fill(~mask[..., None], -1e9).amax(1)
    weights = mask * positions if mode == "weightedmean" else mask
    total = weights.sum(1, keepdim=True).clamp(min=1)
    sums = (states * weights[..., None]).sum(1)
    return sums / (total.sqrt() if mode == "mean_sqrt_len_tokens" else total)


def _module(module: Module, sibling: Sibling, device: Any) -> Callable[[Any], Any]:
    from safetensors.torch import load_file

    torch = import_torch()
    if module.kind == "Normalize":
        return partial(torch.nn.functional.normalize, dim=1)
    name = str(module.config.get("activation_function", "Tanh")).rpartition(".")[2]
    file = sibling(f"{module.path}/model.safetensors")
    if file is None or name not in ("Identity", "Tanh", "ReLU", "GELU", "Sigmoid", "SiLU"):
        raise InputError(
            f"the module {module.path} needs a model.safetensors and a plain activation"
        )
    weights = {key: tensor.float().to(device) for key, tensor in load_file(file).items()}
    linear, activation = torch.nn.functional.linear, getattr(torch.nn, name)()

    def dense(rows: Any) -> Any:
        result = activation(linear(rows, weights["linear.weight"], weights.get("linear.bias")))
        if not module.config.get("use_residual"):
            return result
        shortcut = weights.get("residual.weight")
        return result + (rows if shortcut is None else linear(rows, shortcut))

    return dense


def _is_on_hub(source: Location) -> bool:
    return is_hub_name(source, Path(source).expanduser())
