"""`firth train`."""

import secrets
import sys
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from firth.cli.corpus_options import CorpusOptions
from firth.cli.options import Cluster
from firth.cli.output import JsonFlag, print_json
from firth.errors import InputError
from firth.io.files import check_output
from firth.models.training import METHODS, model_for
from firth.vectors import Vectors

Method = Annotated[
    str | None, Parameter(help=f"Instead of the default recipe, one of {', '.join(METHODS)}.")
]


@Parameter(name="*", group=Group("Settings"))
@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each method has its own default for a setting that is left out.

    Parameters
    ----------
    preset
        How much time the default recipe spends.
    dim
        The length of a vector.
    window
        The most words on each side that count as context.
    negatives
        Random words to tell each target apart from.
    epochs
        Passes over the corpus.
    learning_rate
        The rate at the start.
    min_count
        Words with fewer uses are left out.
    max_words
        Keep at most this many of the most frequent words.
    subsample
        The share of the corpus above which a word is thinned out; 0 keeps every word.
    phrases
        Passes that join words which belong together. One gives new_york.
    loss
        Negative sampling, hierarchical softmax, or noise-contrastive estimation.
    noise_power
        Negatives are drawn in proportion to this power of their counts.
    positional
        Tell the positions in the window apart.
    ngrams
        Also learn character n-grams from this length to that, so that unseen words get vectors.
        0 0 learns none.
    buckets
        N-grams are hashed to this many rows.
    ngram_min_count
        N-grams that occur less often in the vocabulary's spellings are left out.
    word_share
        The weight of a word's own row beside its n-grams.
    result
        Which table gives the vectors.
    whiten
        Centre the vectors, and even out their variances by this power, from 0 to 1.
    distance
        For glove and svd: what a word at distance d adds to a count. 1, 1/d, or window + 1 - d.
    x_max
        For glove: the count at which a pair has its full weight.
    smoothing
        For svd: the power of the contexts' counts in PMI.
    shift
        For svd: its logarithm is taken from each PMI.
    eigenvalue_power
        For svd and lsa: each dimension is scaled by its singular value to this power.
    memory
        For glove, svd and lsa: counts past this size, such as 500MB, go to temporary files.
    hidden
        The width of the language model's tanh layers.
    depth
        How many such layers it has.
    reproducible
        Give the same bytes every time. Training then uses one core.
    checkpoint
        A file to save the run in after each epoch. Run the same command again to resume from it.
    device
        cuda trains skipgram and cbow on an NVIDIA GPU. The neural methods take PyTorch's devices.
    threads
        By default, every core.
    seed
        Seeds every random choice.
    """

    preset: Literal["fast", "default", "best"] | None = None
    dim: int | None = None
    window: int | None = None
    negatives: int | None = None
    epochs: int | None = None
    learning_rate: float | None = None
    min_count: int | None = None
    max_words: int | None = None
    subsample: float | None = None
    phrases: int | None = None
    loss: Literal["negative", "hierarchical", "nce"] | None = None
    noise_power: float | None = None
    positional: bool | None = None
    ngrams: tuple[int, int] | None = None
    buckets: int | None = None
    ngram_min_count: int | None = None
    word_share: float | None = None
    result: Literal["word", "context", "sum", "blend"] | None = None
    whiten: float | None = None
    distance: Literal["flat", "harmonic", "linear"] | None = None
    x_max: float | None = None
    smoothing: float | None = None
    shift: float | None = None
    eigenvalue_power: float | None = None
    memory: str | None = None
    hidden: int | None = None
    depth: int | None = None
    reproducible: bool | None = None
    checkpoint: Path | None = None
    device: str | None = None
    threads: int | None = None
    cluster: Cluster = None
    seed: int = 0


def train(
    *corpus: str,
    output: Annotated[str, Parameter(name=["-o", "--output"])],
    method: Method = None,
    start: str | None = None,
    freeze: bool = False,
    settings: Settings = Settings(),
    reading: CorpusOptions = CorpusOptions(),
    json: JsonFlag = False,
) -> None:
    """Learn word vectors from text.

    Parameters
    ----------
    corpus
        Files, patterns, folders or URLs, or - for standard input.
    output
        The model to write. Its suffix can choose another format, as for `firth convert`.
    start
        Vectors to go on from, in any format. Their word rule is used, if they have one.
    freeze
        Keep the vectors of `--start` as they are, and learn only the new words.
    """
    if json and output == "-":
        raise InputError("the model and --json cannot both go to standard output")
    text = reading.open(list(corpus), settings.seed)
    inputs = [*text.locations, *filter(None, [start])]
    check_output(output, inputs)
    if settings.checkpoint:
        check_output(settings.checkpoint, inputs)
        if settings.checkpoint.expanduser().resolve() == Path(output).expanduser().resolve():
            raise InputError("the checkpoint and the output must be different files")
    given = {name: value for name, value in asdict(settings).items() if value is not None}
    if settings.ngrams == (0, 0):
        given["ngrams"] = None
    if freeze:
        given["frozen"] = True
    if start:
        given["start"] = old = Vectors.load(start)
        if old.rule and reading.words == "default":
            text.rule = old.rule
    model = model_for(method, progress=True, **given)
    started = time.perf_counter()
    vectors = model.fit(text).vectors_
    save_or_rescue(vectors, output)
    if settings.checkpoint:
        settings.checkpoint.expanduser().unlink()
    print(
        summary(vectors, time.perf_counter() - started),
        f"Saved {output}.",
        sep="\n",
        file=sys.stderr,
    )
    if json:
        print_json({"words": len(vectors), **vectors.info})


def save_or_rescue(model: Any, output: str, native_suffix: str = ".firth") -> None:
    """What the chosen format cannot hold must not cost the whole run."""
    try:
        model.save(output)
    except InputError as error:
        rescue = f"{output}.{secrets.token_hex(2)}{native_suffix}"
        model.save(rescue)
        raise InputError(f"{error}; the model is in {rescue}") from None


def summary(vectors: Vectors, seconds: float) -> str:
    tokens = vectors.info["corpus"]["tokens"]
    lines = [f"Learned {len(vectors):,} vectors from {tokens:,} words in {seconds:.1f} s."]
    for info in filter(None, [vectors.info, vectors.info.get("joined")]):
        lines.append(f"Settings: {info['method']}, {_listed(info['settings'])}.")
        if "losses" in info:
            lines.append(f"Loss by epoch: {' '.join(f'{loss:.3f}' for loss in info['losses'])}.")
    return "\n".join(lines)


def _listed(settings: dict[str, object]) -> str:
    unused = () if settings.get("ngrams") else ("buckets", "ngram_min_count", "word_share")
    return ", ".join(
        f"{name} {value:g}" if isinstance(value, float) else f"{name} {value}"
        for name, value in settings.items()
        if value is not None and value is not False and name not in unused
    )
