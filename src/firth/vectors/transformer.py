"""Loading a transformer, and its table of input embeddings."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from firth.arrays import Floats
from firth.core.pytorch import import_torch
from firth.errors import InputError, import_extra
from firth.io.files import Location
from firth.subword.tokenizer import Tokenizer


def load_transformer(source: Location) -> tuple[Any, Tokenizer]:
    """A model by hub name or folder, in float32. No pickle is opened, and none of its code runs."""
    torch, transformers = import_torch(), import_extra("transformers", "neural")
    tokenizer = Tokenizer.load(source)  # It knows a mistyped path from a hub name.
    name = os.path.expanduser(source)  # noqa: PTH111
    if Path(name).is_file():
        raise InputError(f"{name} is a file: name the model's folder")
    try:
        with _silent(transformers.utils.logging):
            model = transformers.AutoModel.from_pretrained(
                name, dtype=torch.float32, use_safetensors=True, trust_remote_code=False
            )
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"cannot load the transformer {name}: {reason}") from None
    return (model.get_encoder() if model.config.is_encoder_decoder else model).eval(), tokenizer


def embedding_table(source: Location, whole_words: bool) -> tuple[list[str], Floats]:
    model, tokenizer = load_transformer(source)
    table = model.get_input_embeddings().weight.detach().numpy()
    keys = list(tokenizer.pieces[: len(table)])
    if whole_words:
        words = [word.strip() for word in tokenizer.decode_batch([i] for i in range(len(keys)))]
        # Most tokenizers put the space before a word into its first piece.
        spellings = tokenizer.encode_batch([f" {word}" for word in words], False).tolist()
        keys = [word * (spellings[i] == [i]) for i, word in enumerate(words)]
    rows = {key: i for i, key in enumerate(keys) if key}
    return list(rows), table[list(rows.values())]


@contextmanager
def _silent(logging: Any) -> Iterator[None]:
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
