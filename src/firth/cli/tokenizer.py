"""`firth tokenizer`."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Group, Parameter

from firth.cli.corpus_options import RawOptions
from firth.cli.options import OUTPUT, Cluster, Output, SourceOrInput, Threads
from firth.cli.output import JsonFlag, TextTable, print_json, print_text, show
from firth.cli.saving import save_or_rescue
from firth.cli.token_text import print_coloured, visible, write_text
from firth.errors import InputError
from firth.io.kinds import check_output

if TYPE_CHECKING:
    from firth.core.ragged import Ragged
    from firth.corpus.corpus import Corpus
    from firth.subword.tokenizer import Tokenizer

app = App(name="tokenizer")
app.command(
    "firth.cli.tokenizer_training:train",
    name="train",
    help="Learn a BPE, SuperBPE, WordPiece or Unigram tokenizer.",
    sort_key=0,
)
app.command(
    "firth.cli.tokenizer_training:compare",
    name="compare",
    help="Measure how well tokenizers fit some texts.",
    sort_key=4,
)

TokenizerFile = Annotated[
    str, Parameter(help="A file in any format, a folder, or a name on the Hugging Face hub.")
]
Text = Annotated[
    str | None, Parameter(help="A text to use in place of files.", allow_leading_hyphen=True)
]
Template = Annotated[
    bool, Parameter(negative="--no-template", help="Add the file's tokens around each document.")
]
AllowSpecial = Annotated[bool, Parameter(help="Let special tokens in the text become their ids.")]


@Parameter(name="*", group=Group("Tokenizer"))
@dataclass(frozen=True, kw_only=True)
class TokenizerFileOptions:
    """What some files leave unsaid.

    Parameters
    ----------
    pattern
        For a tiktoken file that is not well known: its split pattern, or firth, gpt2, cl100k,
        o200k, llama3 or qwen.
    lowercase
        For a vocab.txt, if its configuration and pieces do not tell.
    revision
        For a hub name: a branch, tag or commit.
    """

    pattern: str | None = None
    lowercase: Annotated[bool | None, Parameter(negative="--cased")] = None
    revision: str | None = None

    def load(self, source: str) -> "Tokenizer":
        from firth.subword.tokenizer import Tokenizer

        return Tokenizer.load(source, **vars(self))


@app.command(sort_key=1)
def encode(
    tokenizer: TokenizerFile,
    /,
    *corpus: SourceOrInput,
    text: Text = None,
    output: Annotated[str | None, OUTPUT] = None,
    show: Literal["ids", "pieces", "marked", "colour"] | None = None,
    format: Literal["firth", "megatron", "llm.c"] | None = None,
    end_token: str | None = None,
    shard_tokens: int | None = None,
    template: Template = True,
    allow_special: AllowSpecial = False,
    threads: Threads = None,
    cluster: Cluster = None,
    json: JsonFlag = False,
    loading: TokenizerFileOptions = TokenizerFileOptions(),
    reading: RawOptions = RawOptions(),
) -> None:
    """Turn text into ids: a line for each document, or files for training a language model.

    Parameters
    ----------
    output
        A folder for shards of ids. Give the same command again to finish an interrupted run.
    show
        By default, coloured pieces in a terminal and ids elsewhere. `marked` is subword-nmt's form.
    format
        With --output, whose layout the shards have. By default firth's.
    end_token
        With --output, a token to put after each document.
    shard_tokens
        With --output, the most tokens in a file. By default 100 million, and for Megatron all.
    """
    from firth.corpus.shards import write_shards

    if output is None and (format, end_token, shard_tokens) != (None, None, None):
        raise InputError("--format, --end-token and --shard-tokens need --output")
    texts, loaded = _corpus(corpus, text, reading), loading.load(tokenizer)
    show = show or ("colour" if sys.stdout.isatty() else "ids")
    if output is not None:
        manifest = write_shards(
            texts,
            loaded,
            output,
            format=format or "firth",
            end_token=end_token,
            shard_tokens=shard_tokens,
            template=template,
            allow_special=allow_special,
            threads=threads,
            cluster=cluster,
            progress=True,
        )
        summary = "Wrote {tokens:,} {dtype} tokens of {documents:,} documents".format(**manifest)
        print(f"{summary} to {output}.", file=sys.stderr)
        if json:
            print_json(manifest)
    elif json or show in ("colour", "marked"):
        if cluster is not None:
            raise InputError("--cluster needs --output, or --show ids or pieces without --json")
        for document in texts:
            tokens = loaded.tokenize(document, template, allow_special)
            if json:
                print_json({"ids": tokens.ids, "pieces": tokens.pieces, "offsets": tokens.offsets})
            elif show == "marked":
                write_text(tokens.marked().removesuffix("\n") + "\n")
            else:
                print_coloured(tokens)
    else:
        from firth.subword.decoding import spaced

        names = list(
            map(str, range(loaded.vocab_size)) if show == "ids" else map(visible, loaded.pieces)
        )
        spell = spaced(names).decode_batch
        for rows in _encoded(loaded, texts, template, allow_special, threads, cluster):
            print_text("\n".join(spell(rows, False)))


@app.command(sort_key=2)
def decode(
    tokenizer: TokenizerFile,
    /,
    *sources: str,
    keep_special: bool = False,
    loading: TokenizerFileOptions = TokenizerFileOptions(),
) -> None:
    """Turn ids into text.

    Parameters
    ----------
    sources
        Ids, files with a line of ids for each document, or a folder of shards. By default,
        standard input.
    keep_special
        Show special tokens.
    """
    from firth.cli.token_ids import parse_ids, read_ids
    from firth.core.strings import Strings
    from firth.corpus.shards import read_shards

    loaded, skip = loading.load(tokenizer), False if keep_special else None

    def batches() -> Iterator[list[str]]:
        given = parse_ids(Strings.encode(sources, "surrogateescape"))
        if sources and len(given) == len(sources):
            yield [loaded.decode(given.values, skip) + "\n"]
            return
        for source in sources or ["-"]:
            is_folder = Path(source).is_dir()
            for rows in read_shards(source, loaded) if is_folder else read_ids(source):
                yield loaded.decode_batch(rows, skip)

    # Documents keep their own line ends, and get one only to set them apart.
    pending = ""
    for texts in batches():
        parts = []
        for text in texts:
            parts += [pending, text]
            pending = "" if text.endswith("\n") else "\n"
        write_text("".join(parts))
    write_text(pending * sys.stdout.isatty())


@app.command(sort_key=3)
def count(
    tokenizer: TokenizerFile,
    /,
    *corpus: SourceOrInput,
    text: Text = None,
    template: Template = True,
    allow_special: AllowSpecial = False,
    threads: Threads = None,
    cluster: Cluster = None,
    json: JsonFlag = False,
    loading: TokenizerFileOptions = TokenizerFileOptions(),
    reading: RawOptions = RawOptions(),
) -> None:
    """Count the tokens of a corpus."""
    texts, loaded = _corpus(corpus, text, reading), loading.load(tokenizer)
    totals = {"documents": 0, "tokens": 0, "longest": 0}
    for rows in _encoded(loaded, texts, template, allow_special, threads, cluster):
        totals["documents"] += len(rows)
        totals["tokens"] += len(rows.values)
        totals["longest"] = max(totals["longest"], int(rows.lengths.max(initial=0)))
    show(totals, TextTable(list(totals), [list(totals.values())]), as_json=json)


@app.command(sort_key=5)
def convert(
    tokenizer: TokenizerFile,
    output: str,
    /,
    *,
    format: Literal["json", "tiktoken"] | None = None,
    loading: TokenizerFileOptions = TokenizerFileOptions(),
) -> None:
    """Write a tokenizer as tokenizer.json or as a tiktoken file, with the same ids.

    Parameters
    ----------
    output
        The file to write.
    format
        By default the suffix decides.
    """
    check_output(output, [tokenizer], kind="tokenizer")
    loading.load(tokenizer).save(output, format)
    if output != "-":
        print(f"Wrote {output}.", file=sys.stderr)


@app.command(sort_key=6)
def prune(
    tokenizer: TokenizerFile,
    /,
    *corpus: SourceOrInput,
    output: Output,
    vocab_size: int | None = None,
    threads: Threads = None,
    loading: TokenizerFileOptions = TokenizerFileOptions(),
    reading: RawOptions = RawOptions(),
) -> None:
    """Drop the pieces that a corpus does not use.

    Parameters
    ----------
    output
        The file to write, such as tokenizer.json.
    vocab_size
        Keep this many pieces, the most used.
    """
    texts, loaded = _corpus(corpus, None, reading), loading.load(tokenizer)
    check_output(output, [tokenizer, *texts.locations], kind="tokenizer")
    pruned = loaded.prune(texts, vocab_size, threads=threads)
    save_or_rescue(pruned, output, ".json")
    kept = f"{pruned.vocab_size:,} of {loaded.vocab_size:,} pieces"
    print(f"Saved {output}, with {kept}.", file=sys.stderr)


def _corpus(files: Iterable[str], text: str | None, reading: RawOptions) -> "Corpus":
    from firth.corpus.corpus import Corpus

    if text is not None and files:
        raise InputError("give either files or --text, not both")
    if text is not None:
        return Corpus.from_texts([text])
    if not files and sys.stdin.isatty():
        raise InputError("name the files to read, or give --text")
    return reading.open(list(files) or ["-"])


def _encoded(
    tokenizer: "Tokenizer",
    corpus: "Corpus",
    template: bool,
    allow_special: bool,
    threads: int | None,
    cluster: str | None,
) -> Iterator["Ragged"]:
    from firth.core.workers import thread_count
    from firth.corpus.mapping import map_blocks, text_blocks
    from firth.corpus.shards import encode_block

    workers = 1 if cluster else thread_count(threads)
    encode = partial(
        encode_block, tokenizer, threads=workers, template=template, allow_special=allow_special
    )
    return map_blocks(encode, text_blocks, corpus, threads, cluster)
