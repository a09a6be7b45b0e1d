"""`firth tokenizer train` and `firth tokenizer compare`."""

import sys
import time
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

from firth.cli.corpus_options import CorpusOptions
from firth.cli.options import Cluster
from firth.cli.output import Cell, Figure, JsonFlag, Table, print_json, print_text, render, show
from firth.errors import InputError, check_integer
from firth.io.files import check_output

if TYPE_CHECKING:
    from firth.corpus.corpus import Corpus
    from firth.subword.compare import Fit

Many = Parameter(consume_multiple=True)


@Parameter(name="*", group=Group("Settings"))
@dataclass(frozen=True, kw_only=True)
class Settings:
    """What to learn.

    Parameters
    ----------
    model
        By default, bpe.
    vocab_size
        The number of pieces, special tokens included. By default 32,000.
    style
        For BPE: over bytes (the default), over characters with an end-of-word mark, or as
        SentencePiece does it.
    criterion
        Choose pieces by their frequency, or by what they add to the likelihood.
    special_tokens
        A token that gets one of the first ids. Repeat it for more.
    unknown_token
        The token for a character that has no piece.
    template
        The special tokens to put around each text, as in `[CLS] $A [SEP]`.
    normalize
        One of nfc, nfd, nfkc, nfkd, lowercase and strip-accents. Repeat it for more.
    pattern
        The words that no piece crosses: a regular expression, or a name such as o200k.
    max_length
        The longest piece, in characters, or in bytes for byte-level BPE.
    min_count
        The fewest uses of a piece longer than a character.
    coverage
        The share of the text whose characters get pieces, such as 0.9995.
    byte_fallback
        Spell the other characters in bytes.
    weights
        A factor for the counts of a corpus. Repeat it, once for each corpus in order.
    balance
        Mix the corpora in proportion to their sizes to this power; 0 makes them equal.
    like
        An existing tokenizer whose pipeline and special tokens to use.
    add
        Keep the pieces and ids of the existing tokenizer, and add this many.
    samples
        For Unigram: estimate from this many sampled splits of each word, not from all.
    seed
        Seeds the sampling of splits and of documents.
    threads
        By default, every core.
    """

    model: Literal["bpe", "wordpiece", "unigram"] | None = None
    vocab_size: int | None = None
    style: Literal["bytes", "characters", "sentencepiece"] | None = None
    criterion: Literal["frequency", "likelihood"] = "frequency"
    special_tokens: Annotated[tuple[str, ...] | None, Parameter(name="--special-token")] = None
    unknown_token: str | None = None
    template: str | None = None
    normalize: tuple[str, ...] | None = None
    pattern: str | None = None
    max_length: int | None = None
    min_count: int | None = None
    coverage: float | None = None
    byte_fallback: Annotated[bool | None, Parameter(negative="--no-byte-fallback")] = None
    weights: Annotated[tuple[float, ...] | None, Parameter(name="--weight")] = None
    balance: float | None = None
    like: str | None = None
    add: int | None = None
    samples: int = 0
    seed: int = 0
    threads: int | None = None
    cluster: Cluster = None


def train(
    *corpus: str,
    output: Annotated[str, Parameter(name=["-o", "--output"])],
    counts: bool = False,
    by: str | None = None,
    show_merges: int = 0,
    settings: Settings = Settings(),
    reading: CorpusOptions = CorpusOptions(),
    json: JsonFlag = False,
) -> None:
    """Learn a BPE, WordPiece or Unigram tokenizer.

    Parameters
    ----------
    corpus
        Files, patterns, folders or URLs, or - for standard input.
    output
        The file to write, such as tokenizer.json.
    counts
        Each line of the files is a word and its count.
    by
        With --balance, mix the values of this field, such as a language, not the files.
    show_merges
        Print this many of the first merges.
    """
    from firth.cli.train import save_or_rescue
    from firth.subword.training.count_files import read_counts
    from firth.subword.training.trainer import TokenizerTrainer

    check_integer("--show-merges", show_merges, 0)
    if by and (settings.balance is None or settings.weights):
        raise InputError("--by needs --balance, and takes no --weight")
    if counts:
        reading = replace(reading, input_format="text")
    text = reading.open(list(corpus), settings.seed)
    check_output(output, [*text.locations, *([settings.like] if settings.like else [])])
    mixes = settings.weights is not None or settings.balance is not None
    parts: list[Any] = [text]
    if mixes:
        parts = (
            [*text.groups(by).values()]
            if by
            else [reading.open([c], settings.seed) for c in corpus]
        )
    if counts:
        parts = [read_counts(part.documents()) for part in parts]

    started = time.perf_counter()
    trainer = TokenizerTrainer(**asdict(settings), progress=True).fit(parts if mixes else parts[0])
    seconds, size = time.perf_counter() - started, trainer.tokenizer_.vocab_size
    save_or_rescue(trainer.tokenizer_, output, ".json")
    print(f"Saved {output}, with {size:,} pieces, after {seconds:.1f} s.", file=sys.stderr)
    merges = trainer.merges_[:show_merges]
    if json:
        print_json({"vocab_size": size, "merges": [merge._asdict() for merge in merges]})
    elif merges:
        rows = [(step, *merge) for step, merge in enumerate(merges, 1)]
        print_text(render(Table(["step", "left", "right", "piece", "uses"], rows)))


def compare(
    *tokenizers: str,
    on: Annotated[tuple[str, ...], Many],
    by: str | None = None,
    curve: bool = False,
    sizes: Annotated[tuple[int, ...] | None, Many] = None,
    threads: int | None = None,
    reading: CorpusOptions = CorpusOptions(),
    json: JsonFlag = False,
) -> None:
    """Measure how well tokenizers fit some texts.

    Parameters
    ----------
    tokenizers
        Files, folders or hub names.
    on
        The texts. Each file is measured by itself.
    by
        Measure each value of this field, such as a language, instead of each file.
    curve
        Also measure each tokenizer cut down to a half, a quarter, and so on.
    sizes
        The vocabulary sizes of the curve.
    threads
        By default, every core.
    """
    from firth.subword.compare import compare_tokenizers, smaller_tokenizers
    from firth.subword.tokenizer import Tokenizer

    if not tokenizers:
        raise InputError("name the tokenizers to compare, before --on")
    texts = _groups(reading, list(on), by)
    loaded = {name: Tokenizer.load(name) for name in tokenizers}
    if curve or sizes:
        loaded = {
            f"{name}@{size}": smaller
            for name, tokenizer in loaded.items()
            for size, smaller in smaller_tokenizers(tokenizer, sizes).items()
        }
    fits = compare_tokenizers(loaded, texts, threads=threads)
    columns = ["text", "tokenizer", "pieces", "tokens", "bytes/token", "tokens/word", "unknown"]
    table = Table([*columns, "used", "failed round trips"], [_row(fit) for fit in fits])
    show([fit._asdict() for fit in fits], table, as_json=json)


def _groups(reading: CorpusOptions, sources: list[str], by: str | None) -> dict[str, "Corpus"]:
    from firth.io.locations import find_files

    if by:
        return {str(key): group for key, group in reading.open(sources).groups(by).items()}
    files = [file for source in sources for file in find_files(source)]
    return {file.name: reading.open([file.location]) for file in files}


def _row(fit: "Fit") -> list[Cell]:
    unknown = None if fit.unknown_rate is None else Figure(f"{fit.unknown_rate:.3%}")
    failures = Figure(f"{fit.round_trip_failures:,} of {fit.documents:,}")
    counts = fit.vocab_size, fit.tokens, fit.bytes_per_token, fit.tokens_per_word
    return [
        fit.text,
        fit.tokenizer,
        *counts,
        unknown,
        Figure(f"{fit.vocabulary_used:.1%}"),
        failures,
    ]
