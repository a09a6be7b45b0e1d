"""`firth distill`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from firth.cli.corpus_options import RawOptions
from firth.cli.options import OUTPUT, Source
from firth.cli.setting_options import SettingOptions, options_from
from firth.errors import InputError
from firth.models.settings.distillation import DistillationSettings

_COLUMNS = (
    {"query", "question", "anchor", "q"},
    {"answer", "positive", "passage", "document", "response", "a"},
)


@options_from(DistillationSettings)
class DistillOptions(SettingOptions):
    """
    Parameters
    ----------
    checkpoint
        By default they are kept in the output folder until the model is saved.
    """

    checkpoint: Path | None
    seed: int | None


def distill(
    teacher: str,
    *corpus: Source,
    output: Annotated[Path, OUTPUT],
    pairs: str | None = None,
    settings: DistillOptions = DistillOptions(),
    reading: RawOptions = RawOptions(),
) -> None:
    """Learn static sentence vectors from a transformer.

    Parameters
    ----------
    teacher
        A sentence-transformers model, by its name on the hub or its folder. With --pairs and no
        corpus, it may be a static model to tune.
    output
        The folder to write, which model2vec and sentence-transformers load too.
    pairs
        A table with the columns `query` and `answer`, to tune the model on.
    """
    from firth.models.distillation.distill import distill as distilled
    from firth.models.distillation.teaching import SUFFIX
    from firth.vectors.model2vec import check_model_folder

    documents = reading.open(list(corpus), settings.seed) if corpus else None
    check_model_folder(output)
    own_checkpoint = output.expanduser() / "teacher"
    given: dict[str, Any] = {"checkpoint": own_checkpoint, "progress": True} | settings.given()
    model = distilled(teacher, documents, pairs=_read_pairs(pairs) if pairs else None, **given)
    model.save(output)
    if settings.checkpoint is None:
        for file in own_checkpoint.glob(f"*{SUFFIX}"):
            file.unlink()
        with suppress(OSError):  # It is not there, or has the user's own files.
            own_checkpoint.rmdir()
    pieces, dim = model.table.shape
    print(f"Saved {output}, with {pieces:,} pieces of dim {dim}.", file=sys.stderr)


def _read_pairs(location: str) -> list[tuple[str, str]]:
    from firth.io.tables import read_table

    table = read_table(location, _COLUMNS)
    if not (columns := table.columns(*_COLUMNS)):
        raise InputError(f"{table.name} needs a header with the columns query and answer")
    pairs = ((row.field(columns[0]), row.field(columns[1])) for row in table)
    return [pair for pair in pairs if all(pair)]
