"""`firth train`."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from firth.cli.corpus_options import CorpusOptions
from firth.cli.options import Cluster, Source, VectorsOutput
from firth.cli.output import JsonFlag, print_json
from firth.cli.saving import check_apart, save_or_rescue
from firth.cli.setting_options import SettingOptions, options_from
from firth.errors import InputError
from firth.io.kinds import check_output
from firth.models.settings.vectors import (
    GloVeSettings,
    LSASettings,
    NNLMSettings,
    PresetName,
    SVDSettings,
    Word2VecSettings,
)
from firth.models.training import METHODS, model_for

if TYPE_CHECKING:
    from firth.vectors import Vectors

Method = Annotated[
    str | None, Parameter(help=f"Instead of the default recipe, one of {', '.join(METHODS)}.")
]


# No default is shown: each method has its own, and the recipe's follow from the corpus.
@options_from(
    {
        "skipgram": Word2VecSettings,
        "svd": SVDSettings,
        "lsa": LSASettings,
        "glove": GloVeSettings,
        "nnlm": NNLMSettings,
    },
    omit="callback start frozen iterations side tf idf norm power batch dropout softmax",
    show_defaults=False,
)
class TrainingOptions(SettingOptions):
    """The options of the commands that train word vectors.

    Parameters
    ----------
    preset
        How much time the default recipe spends.
    teacher
        A sentence transformer, by its name on the hub or its folder, for the recipe to learn from.
    dictionary
        `wordnet` names the installed WordNet.
    device
        The neural methods take PyTorch's devices.
    """

    preset: PresetName | None
    teacher: str | None
    checkpoint: Path | None
    dictionary: str | None
    memory: str | None
    seed: int | None
    cluster: Cluster

    def given(self) -> dict[str, Any]:
        given = super().given()
        if given.get("dictionary") == "wordnet":
            from firth.senses.wordnet import WordNet

            given["dictionary"] = WordNet()
        return given


def train(
    *corpus: Source,
    output: VectorsOutput,
    method: Method = None,
    start: str | None = None,
    freeze: bool = False,
    settings: TrainingOptions = TrainingOptions(),
    reading: CorpusOptions = CorpusOptions(),
    json: JsonFlag = False,
) -> None:
    """Learn word vectors from text.

    Parameters
    ----------
    start
        Vectors to go on from, in any format. Their word rule is used, if they have one.
    freeze
        Keep the vectors of `--start` as they are, and learn only the new words.
    """
    from firth.vectors import Vectors

    if json and output == "-":
        raise InputError("the model and --json cannot both go to standard output")
    text = reading.open(list(corpus), settings.seed)
    inputs = [*text.locations, *filter(None, [start, settings.dictionary])]
    check_output(output, inputs, kind="vectors")
    if settings.checkpoint:
        check_output(settings.checkpoint, inputs, kind="checkpoint")
    check_apart(output=output, checkpoint=settings.checkpoint)
    given = settings.given()
    if freeze:
        given["frozen"] = True
    if start:
        given["start"] = old = Vectors.load(start)
        if old.rule and reading.words == "default":
            text = text.with_words(old.rule)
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


def summary(vectors: "Vectors", seconds: float) -> str:
    tokens = vectors.info["corpus"]["tokens"]
    lines = [f"Learned {len(vectors):,} vectors from {tokens:,} words in {seconds:.1f} s."]
    for info in [vectors.info, *vectors.info.get("views", ())]:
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
