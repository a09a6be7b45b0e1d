"""The options of every command that reads a corpus."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Group, Parameter

from firth.corpus.settings import CorpusFormat, DocumentUnit, Errors
from firth.errors import InputError

if TYPE_CHECKING:
    from firth.corpus.corpus import Corpus

StopWordsOption = Annotated[
    str,
    Parameter(
        help="Words to leave out: a language such as `german` or `german-long`, a file, or `none`. "
        "`auto` goes by the language of the corpus."
    ),
]
Where = Annotated[tuple[str, ...] | None, Parameter(metavar="FIELD=VALUE")]


@Parameter(name="*", group=Group("Corpus"))
@dataclass(frozen=True, kw_only=True)
class CorpusOptions:
    """How to read the corpus.

    Parameters
    ----------
    field
        The field or column with the text, if not `text`. Repeat it to join several.
    words
        The word rule: `default` lower-cases raw text, `cased` keeps capitals, and `whitespace`
        takes prepared text as it is. `stem` and `lemma` reduce words (`stem:spanish`). `english`
        and `unicode` keep capitals and punctuation. Or name the file of a segmenter. Steps may
        follow any of these, as in `english+lowercase+strip-accents`.
    language
        A code or an English name, which chooses letter case, stems and stop words. By default it
        is found from a sample.
    document
        What a document is in plain text. Articles are those of WikiExtractor.
    input_format
        The format of the files, if their names and contents do not tell.
    columns
        Names for the columns of a table without a header, with commas between them.
    encoding
        The encoding of the files.
    errors
        Whether undecodable bytes stop the command or are replaced.
    id_field
        The field that identifies a document, if not `id`.
    where
        Keep documents with FIELD=VALUE. Repeat it to allow more values or test more fields.
    unique
        Keep only the first copy of each text.
    sample
        Keep a random share (0.1) or number (5000) of the documents.
    """

    field: tuple[str, ...] | None = None
    words: str = "default"
    language: str | None = None
    document: DocumentUnit = "line"
    input_format: CorpusFormat | None = None
    columns: str | None = None
    encoding: str = "utf-8"
    errors: Errors = "strict"
    id_field: str | None = None
    where: Where = None
    unique: bool = False
    sample: Annotated[str | None, Parameter(metavar="NUMBER")] = None

    def open(self, sources: list[str], seed: int | None = None) -> "Corpus":
        from firth.corpus.corpus import Corpus

        if not sources:
            raise InputError("name the files to read, or - for standard input")
        return Corpus(
            *sources,
            field=self.field,
            words=self.words,
            language=self.language,
            document=self.document,
            format=self.input_format,
            columns=[name.strip() for name in self.columns.split(",")] if self.columns else None,
            encoding=self.encoding,
            errors=self.errors,
            id_field=self.id_field,
            where=conditions(self.where or ()),
            unique=self.unique,
            sample=None if self.sample is None else _sample_size(self.sample),
            seed=seed or 0,
        )


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class RawOptions(CorpusOptions):
    # For a command that has no use for a word rule.
    words: Annotated[str, Parameter(parse=False)] = "default"


def listed_stop_words(option: str) -> str | list[str]:
    from firth.io.word_lists import read_words
    from firth.text.stop_words import names_stop_list

    if option == "auto" or names_stop_list(option):
        return option
    if not Path(option).expanduser().exists():
        raise InputError(f"--stop-words takes none, a language or a file, and {option} is neither")
    return [word for entry in read_words(option) for word in entry.split()]


def conditions(pairs: tuple[str, ...]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not name or not equals or name[-1] in "!<>" or value.startswith("="):
            raise InputError(f"--where takes FIELD=VALUE, not {pair!r}")
        values.setdefault(name.strip(), []).append(value)
    return values


def _sample_size(text: str) -> float:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise InputError(
            f"--sample takes a share such as 0.1, or a number of documents, not {text!r}"
        ) from None
