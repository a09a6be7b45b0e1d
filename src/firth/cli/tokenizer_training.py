"""`firth tokenizer train` and `firth tokenizer compare`."""

import logging
import sys
import time
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from firth.cli.corpus_options import CorpusOptions, RawOptions
from firth.cli.options import Cluster, Header, Output, Source, Threads
from firth.cli.output import Cell, Figure, JsonFlag, TextTable, print_json, print_text, render, show
from firth.cli.saving import save_or_rescue
from firth.cli.setting_options import SettingOptions, options_from
from firth.errors import InputError, check_integer
from firth.io.kinds import check_output
from firth.subword.training.settings import TokenizerSettings

if TYPE_CHECKING:
    from firth.corpus.corpus import Corpus
    from firth.evaluate.tokenizers import Fit

Many = Parameter(consume_multiple=True)


@options_from(TokenizerSettings)
class TokenizerOptions(SettingOptions):
    """The options of `firth tokenizer train`.

    Parameters
    ----------
    special_tokens, normalize, weights
        Repeat it for each.
    """

    special_tokens: Annotated[tuple[str, ...] | None, Parameter(name="--special-token")]
    normalize: tuple[str, ...] | None
    byte_fallback: Annotated[bool | None, Parameter(negative="--no-byte-fallback")]
    weights: Annotated[tuple[float, ...] | None, Parameter(name="--weight")]
    balance: float | None
    by: str | None
    like: str | None
    seed: int | None
    cluster: Cluster


def train(
    *corpus: Source,
    output: Output,
    counts: bool = False,
    header: Header = None,
    show_merges: int = 0,
    settings: TokenizerOptions = TokenizerOptions(),
    reading: RawOptions = RawOptions(),
    json: JsonFlag = False,
) -> None:
    """Learn a BPE, SuperBPE, WordPiece or Unigram tokenizer.

    Parameters
    ----------
    output
        The file to write, such as tokenizer.json.
    counts
        Each line of the files is a word and its count.
    show_merges
        Print this many of the first merges.
    """
    from firth.subword.training.count_files import read_counts
    from firth.subword.training.estimator import TokenizerTrainer

    check_integer("--show-merges", show_merges, 0)
    mixes = settings.by is None and (settings.weights, settings.balance) != (None, None)
    if settings.by and (settings.balance is None or settings.weights or counts):
        raise InputError("--by needs --balance, and takes neither --weight nor --counts")
    if mixes and len(corpus) < 2:
        raise InputError(
            "there is only one corpus to mix: name several, or give --balance with --by and a "
            "field, such as language or file"
        )
    if header is not None and not counts:
        raise InputError("--header and --no-header are for --counts")
    if counts:
        reading = replace(reading, input_format="text")
    text = reading.open(list(corpus), settings.seed)
    check_output(output, [*text.locations, *filter(None, [settings.like])], kind="tokenizer")
    corpora: list[Any] = [reading.open([c], settings.seed) for c in corpus] if mixes else [text]
    if counts:
        corpora = [read_counts(one, header) for one in corpora]

    started = time.perf_counter()
    trainer = TokenizerTrainer(**settings.given(), progress=True).fit(
        corpora if mixes else corpora[0]
    )
    seconds, size = time.perf_counter() - started, trainer.tokenizer_.vocab_size
    save_or_rescue(trainer.tokenizer_, output, ".json")
    print(f"Saved {output}, with {size:,} pieces, after {seconds:.1f} s.", file=sys.stderr)
    merges = trainer.merges_[:show_merges]
    if json:
        print_json({"vocab_size": size, "merges": [merge._asdict() for merge in merges]})
    elif merges:
        rows = [(step, *merge) for step, merge in enumerate(merges, 1)]
        print_text(render(TextTable(["step", "left", "right", "piece", "uses"], rows)))


def compare(
    *tokenizers: str,
    on: Annotated[tuple[str, ...], Many],
    by: str | None = None,
    curve: bool = False,
    sizes: Annotated[tuple[int, ...] | None, Many] = None,
    threads: Threads = None,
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
    """
    from firth.evaluate.tokenizers import compare_tokenizers
    from firth.subword.compare import smaller_tokenizers
    from firth.subword.tokenizer import Tokenizer

    if not tokenizers:
        raise InputError("name the tokenizers to compare, before --on")
    texts = _groups(reading, list(on), by)
    if len(texts) > 1:  # A line for each would not say which text it is about.
        logging.getLogger("firth.language").setLevel(logging.WARNING)
    loaded = {name: Tokenizer.load(name) for name in tokenizers}
    if curve or sizes:
        loaded = {
            f"{name}@{size}": smaller
            for name, tokenizer in loaded.items()
            for size, smaller in smaller_tokenizers(tokenizer, sizes).items()
        }
    fits = compare_tokenizers(loaded, texts, threads=threads)
    columns = ["text", "tokenizer", "pieces", "tokens", "bytes/token", "tokens/word", "unknown"]
    table = TextTable([*columns, "used", "failed round trips"], [_row(fit) for fit in fits])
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
