"""`firth classifier`."""

import sys
import time
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from cyclopts import App, Group, Parameter

from firth.cli.corpus_options import CorpusOptions
from firth.cli.options import Cluster, Source, Threads
from firth.cli.output import JsonFlag, TextTable, print_json, show
from firth.cli.setting_options import SettingOptions, options_from
from firth.cli.word_output import RawOptions
from firth.io.kinds import check_output
from firth.io.streams import open_output
from firth.models.settings.classifier import ClassifierSettings

app = App(name="classifier", help="Learn to label texts, and label or filter them.")

Count = Annotated[int | None, Parameter(name=["-k", "--k"], help="The most labels for a text.")]
Model = Annotated[str, Parameter(help="A classifier: firth's, or fastText's .bin or .ftz.")]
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
    vectors: str | None
    seed: int | None


@app.command(sort_key=0)
def train(
    *corpus: Source,
    output: Annotated[str, Parameter(name=["-o", "--output"])],
    labelling: LabelOptions = LabelOptions(),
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
    classifier.fit(texts, labelling.labels, separator=labelling.separator).save(output)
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
    *corpus: str,
    k: Count = None,
    threshold: Threshold = None,
    keep: list[str] | None = None,
    output: Annotated[str, Parameter(name=["-o", "--output"])] = "-",
    reading: RawOptions = RawOptions(),
    threads: Threads = None,
    cluster: Cluster = None,
    json: Annotated[bool, Parameter(name="--json")] = False,
) -> None:
    """Write each text's labels and their probabilities, or keep the texts with some label.

    Parameters
    ----------
    corpus
        Files, patterns, folders or URLs. By default, standard input.
    keep
        Write only the records that get this label, whole, as JSON Lines. Repeat it to allow more.
    output
        The file to write, if not standard output. One named .csv, .tsv, .jsonl or .parquet gets
        each record whole, with its id, labels and scores.
    json
        Write every record whole, with its labels and scores, as JSON Lines.
    """
    from firth.cli.predictions import Predictions
    from firth.corpus.corpus import Corpus
    from firth.corpus.mapping import map_blocks
    from firth.corpus.results import result_format, write_results
    from firth.models.classifier import Classifier

    texts = reading.open(list(corpus or ["-"]))
    if output != "-":
        check_output(output, [model, *texts.locations])
    predictions = Predictions(Classifier.load(model).predictor_, k, threshold, keep)
    if not ((format := result_format(output)) or keep or json):
        with open_output(output) as stream:
            for lines in map_blocks(predictions.lines, Corpus.batches, texts, threads, cluster):
                stream.write(lines)
                stream.flush()
        return
    kept = write_results(
        output,
        texts,
        partial(predictions.results, format in ("csv", "tsv")),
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
    k: Count = None,
    threshold: Threshold = None,
    labelling: LabelOptions = LabelOptions(),
    reading: RawOptions = RawOptions(),
    threads: Threads = None,
    json: JsonFlag = False,
) -> None:
    """Score a classifier on labelled texts: precision, recall and F1 by label."""
    from firth.models.classifier import Classifier

    texts = reading.open(list(corpus))
    report = Classifier.load(model, threads=threads).evaluate(
        texts, labelling.labels, k=k, threshold=threshold, separator=labelling.separator
    )
    figures = ["precision", "recall", "F1", "support"]
    show(
        report.to_dict(),
        TextTable(
            ["label", *figures], [[str(label), *row] for label, row in report.by_label.items()]
        ),
        TextTable(["average", *figures], [["micro", *report.micro], ["macro", *report.macro]]),
        TextTable(["texts", "accuracy"], [[report.texts, report.accuracy]]),
        as_json=json,
    )
