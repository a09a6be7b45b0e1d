"""`firth classifier`."""

import sys
import time
from dataclasses import asdict, dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import App, Group, Parameter

from firth.cli.corpus_options import CorpusOptions, RawOptions
from firth.cli.figures import PlotFile, check_plot, save_plot
from firth.cli.options import Cluster, Count, K, Output, Source, SourceOrInput, Threads
from firth.cli.output import JsonFlag, TextTable, excerpt, print_json, print_text, show
from firth.cli.setting_options import SettingOptions, options_from
from firth.errors import InputError
from firth.io.kinds import check_output
from firth.io.streams import open_output
from firth.models.settings.classifier import ClassifierSettings

if TYPE_CHECKING:
    from firth.models.classifier import Explanation, Report

app = App(name="classifier")

LabelCount = Annotated[int | None, K, Parameter(help="The most labels for a text.")]
Model = Annotated[str, Parameter(help="A classifier: firth's, or fastText's .bin or .ftz.")]
SampleWeight = Annotated[str | None, Parameter(help="The field with how much each text counts.")]
Folds = Annotated[int, Parameter(help="How many parts are held out in turn.")]
Threshold = Annotated[float | None, Parameter(help="The lowest probability of a label.")]


@Parameter(name="*", group=Group("Labels"))
@dataclass(frozen=True, kw_only=True)
class LabelOptions:
    """Plain text has its labels as words that start with `__label__`.

    Parameters
    ----------
    labels
        The field or column with the labels, if not `label`.
    separator
        What stands between several labels in that field.
    """

    labels: Annotated[str | None, Parameter(name=["--labels", "--label"])] = None
    separator: str | None = None


@options_from(ClassifierSettings, omit="words language cluster")
class ClassifierOptions(SettingOptions):
    """The settings of training.

    Parameters
    ----------
    class_weight
        Write a label's weight as LABEL=NUMBER, and repeat the option for others.
    """

    class_weight: tuple[str, ...] | None
    vectors: str | None
    seed: int | None

    def given(self) -> dict[str, Any]:
        given = super().given()
        return given | (
            {"class_weight": _class_weight(self.class_weight)} if self.class_weight else {}
        )


def _class_weight(values: tuple[str, ...]) -> str | dict[str, float]:
    if len(values) == 1 and "=" not in values[0]:
        return values[0]
    try:
        return {label: float(weight) for label, weight in (v.rsplit("=", 1) for v in values)}
    except ValueError:
        raise InputError("--class-weight takes none, sqrt, balanced or LABEL=NUMBER") from None


@app.command(sort_key=0)
def train(
    *corpus: Source,
    output: Output,
    labelling: LabelOptions = LabelOptions(),
    sample_weight: SampleWeight = None,
    settings: ClassifierOptions = ClassifierOptions(),
    reading: CorpusOptions = CorpusOptions(),
    json: JsonFlag = False,
) -> None:
    """Learn from labelled texts.

    A setting that is left out follows from the data.

    Parameters
    ----------
    output
        The classifier to write, in firth's format.
    """
    from firth.models.classifier import Classifier

    texts = reading.open(list(corpus), settings.seed)
    check_output(output, [*texts.locations, *filter(None, [settings.vectors])], kind="classifier")
    started = time.perf_counter()
    classifier = Classifier(progress=True, **settings.given())
    classifier.fit(
        texts, labelling.labels, sample_weight=sample_weight, separator=labelling.separator
    ).save(output)
    info, seconds = classifier.info_, time.perf_counter() - started
    print(
        f"Learned {len(classifier.classes_):,} labels from {info['corpus']['documents']:,} texts "
        f"in {seconds:.1f} s.",
        f"Settings: {', '.join(f'{name} {value}' for name, value in info['settings'].items())}.",
        f"Loss: {info['losses'][0]:.3f} in the first epoch, {info['losses'][-1]:.3f} in the last.",
        f"Saved {output}.",
        sep="\n",
        file=sys.stderr,
    )
    if json:
        print_json({"labels": classifier.classes_.tolist(), **info})


@app.command(sort_key=1)
def predict(
    model: Model,
    /,
    *corpus: SourceOrInput,
    k: LabelCount = None,
    threshold: Threshold = None,
    keep: list[str] | None = None,
    output: Output = "-",
    reading: RawOptions = RawOptions(),
    threads: Threads = None,
    cluster: Cluster = None,
    json: Annotated[bool, Parameter(name="--json")] = False,
) -> None:
    """Write each text's labels and their probabilities, or keep the texts with some label.

    Parameters
    ----------
    keep
        Write only the records that get this label, whole, as JSON Lines. Repeat it to allow more.
    output
        The file to write, if not standard output. One named .csv, .xlsx, .jsonl or .parquet gets
        each record whole, with its id, labels and scores.
    json
        Write every record whole, with its labels and scores, as JSON Lines.
    """
    from firth.cli.predictions import Predictions
    from firth.corpus.corpus import Corpus
    from firth.corpus.mapping import map_blocks
    from firth.corpus.preferred import preferring
    from firth.corpus.results import FLAT_FORMATS, result_format, write_results
    from firth.models.classifier import Classifier

    texts = reading.open(list(corpus or ["-"]))
    check_output(output, [model, *texts.locations])
    predictor = Classifier.load(model).predictor_
    predictions = Predictions(predictor, k, threshold, keep)
    texts = preferring(texts, predictor.model.layout.text)
    if not ((format := result_format(output)) or keep or json):
        with open_output(output) as stream:
            for lines in map_blocks(predictions.lines, Corpus.batches, texts, threads, cluster):
                stream.write(lines)
                stream.flush()
        return
    kept = write_results(
        output,
        texts,
        partial(predictions.results, format in FLAT_FORMATS),
        threads=threads,
        cluster=cluster,
        prefix="predicted_",
        ids=bool(format),
        ascii=output == "-" and sys.stdout.isatty(),
    )
    if keep:
        print(f"Records kept: {kept:,}.", file=sys.stderr)


@app.command(sort_key=2)
def test(
    model: Model,
    /,
    *corpus: Source,
    k: LabelCount = None,
    threshold: Threshold = None,
    plot: PlotFile = None,
    labelling: LabelOptions = LabelOptions(),
    reading: RawOptions = RawOptions(),
    threads: Threads = None,
    json: JsonFlag = False,
) -> None:
    """Score a classifier on labelled texts: precision, recall and F1 by label, and mistakes."""
    from firth.models.classifier import Classifier

    texts = reading.open(list(corpus))
    check_plot(plot, [model, *texts.locations])
    report = Classifier.load(model, threads=threads).evaluate(
        texts, labelling.labels, k=k, threshold=threshold, separator=labelling.separator
    )
    _show_report(report, plot, json)


@app.command(sort_key=3)
def validate(
    *corpus: Source,
    folds: Folds = 5,
    plot: PlotFile = None,
    labelling: LabelOptions = LabelOptions(),
    sample_weight: SampleWeight = None,
    settings: ClassifierOptions = ClassifierOptions(),
    reading: CorpusOptions = CorpusOptions(),
    json: JsonFlag = False,
) -> None:
    """Score by cross-validation, for when no texts are set aside for a test."""
    from firth.models.classifier import Classifier

    texts = reading.open(list(corpus), settings.seed)
    check_plot(plot, texts.locations)
    report = Classifier(progress=True, **settings.given()).cross_validate(
        texts, **asdict(labelling), folds=folds, sample_weight=sample_weight
    )
    _show_report(report, plot, json)


@app.command(sort_key=4)
def mislabelled(
    *corpus: Source,
    folds: Folds = 5,
    labelling: LabelOptions = LabelOptions(),
    sample_weight: SampleWeight = None,
    settings: ClassifierOptions = ClassifierOptions(),
    reading: CorpusOptions = CorpusOptions(),
    json: JsonFlag = False,
) -> None:
    """List the texts whose labels are probably wrong, the most doubtful first."""
    from firth.models.classifier import Classifier

    texts = reading.open(list(corpus), settings.seed)
    suspects = Classifier(progress=True, **settings.given()).mislabelled(
        texts, **asdict(labelling), folds=folds, sample_weight=sample_weight
    )
    rows = [(s.origin, str(s.label), str(s.predicted), s.doubt, excerpt(s.text)) for s in suspects]
    table = TextTable(["where", "label", "predicted", "doubt", "text"], rows)
    show([suspect._asdict() for suspect in suspects], table, as_json=json)


@app.command(sort_key=5)
def explain(
    model: Model, text: str, /, *, label: str | None = None, json: JsonFlag = False
) -> None:
    """Show which words of a text speak for a label, and which against it.

    Parameters
    ----------
    text
        The text itself.
    label
        By default, the likeliest.
    """
    from firth.models.classifier import Classifier

    _show(Classifier.load(model).explain(text, label), json)


@app.command(sort_key=6)
def features(
    model: Model,
    /,
    *labels: str,
    k: Count = 10,
    json: JsonFlag = False,
) -> None:
    """List the words that speak most for each label.

    Parameters
    ----------
    labels
        By default, all.
    k
        How many words to list for each label.
    """
    from firth.models.classifier import Classifier

    classifier = Classifier.load(model)
    names = labels or classifier.classes_.tolist()
    found = [(label, dict(classifier.top_features(label, k))) for label in names]
    table = TextTable(["label", "words"], [(str(label), " ".join(words)) for label, words in found])
    show([{"label": label, "words": words} for label, words in found], table, as_json=json)


def _show_report(report: "Report", plot: str | None, json: bool) -> None:
    save_plot(plot, lambda plots: plots.confusion(report))
    _show(report, json)


def _show(result: "Report | Explanation", json: bool) -> None:
    if json:
        print_json(result.to_dict())
    else:
        print_text(str(result))
