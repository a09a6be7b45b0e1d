"""The choices among a corpus's settings. The command line reads them without loading NumPy."""

from typing import Literal

DocumentUnit = Literal["line", "paragraph", "file", "article"]
CorpusFormat = Literal[
    "text", "wiki", "html", "subtitles", "conllu", "jsonl", "csv", "tsv", "unquoted-tsv", "parquet"
]
Errors = Literal["strict", "replace"]
