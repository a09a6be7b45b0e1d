"""`firth segmenter`."""

import sys
from collections import defaultdict
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter

from firth.cli.corpus_options import RawOptions
from firth.cli.options import Header, Output, Source, Threads
from firth.cli.output import JsonFlag, TextTable, show
from firth.cli.setting_options import SettingOptions, options_from
from firth.cli.word_output import WordOutputOptions, write_words
from firth.errors import InputError
from firth.io.kinds import check_output
from firth.io.storage import is_stored
from firth.io.streams import open_input
from firth.io.word_lists import read_word_counts
from firth.segment.files import read_segmented
from firth.segment.segmenter import Segmenter
from firth.segment.settings import SegmenterSettings

app = App(name="segmenter")

Model = Annotated[str, Parameter(help="A segmenter, or a word list such as jieba's dict.txt.")]
Encoding = Annotated[str, Parameter(help="The encoding of the files.")]
UserWords = Annotated[Path | None, Parameter(help="A list of words that stay whole, one a line.")]


@options_from(SegmenterSettings, omit="method user_words vectors threads")
class SegmenterOptions(SettingOptions):
    whole_latin: Annotated[bool | None, Parameter(negative="--split-latin")]


@app.command
def train(
    *files: str,
    output: Output,
    method: Literal["crf", "neural", "local", "hmm", "unigram", "bigram", "words", "raw"] = "crf",
    vocab_size: int | None = None,
    vectors: str | None = None,
    user_words: UserWords = None,
    encoding: Encoding = "utf-8",
    header: Header = None,
    settings: SegmenterOptions = SegmenterOptions(),
) -> None:
    """Learn a segmenter from segmented text, a word list or raw text.

    Parameters
    ----------
    files
        Segmented text: CoNLL-U, or lines of words or word/tag with spaces between them.
    output
        The segmenter to write.
    method
        With `words`, the files are word lists such as jieba's dict.txt. With `raw`, they are
        text that nobody has segmented, and --word-reward and --join-unknown have other defaults.
    vocab_size
        With `raw`, how many words to look for.
    vectors
        With `neural`, vectors of characters to start from, as `firth train --words simple` gives.
    """
    if not files:
        raise InputError("name the files to learn from, or - for standard input")
    if vocab_size is not None and method != "raw":
        raise InputError("--vocab-size is for --method raw")
    if vectors is not None and method != "neural":
        raise InputError("--vectors is for --method neural")
    if header is not None and method != "words":
        raise InputError("--header and --no-header are for --method words")
    check_output(output, [*files, *filter(None, [user_words, vectors])], kind="segmenter")
    given = settings.given()
    if vectors is not None:
        from firth.vectors import Vectors

        given["vectors"] = Vectors.load(vectors)
    given |= {"user_words": user_words or (), "progress": True}
    if method == "raw":
        from firth.corpus.corpus import Corpus
        from firth.segment.unsupervised import learn_segmenter

        corpus = Corpus(*files, encoding=encoding)
        # Now that patterns and folders are expanded.
        check_output(output, corpus.locations, kind="segmenter")
        segmenter = learn_segmenter(corpus, vocab_size, **given)
    elif method == "words":
        counts: dict[str, float] = defaultdict(float)
        for file in files:
            for word, uses in read_word_counts(file, encoding, header).items():
                counts[word] += uses
        segmenter = Segmenter.from_words(counts, **given)
    else:
        segmenter = Segmenter(method, **given).fit(_sentences(files, encoding))
    segmenter.save(output)
    print(f"Saved {output}, which knows {len(segmenter.words_):,} words.", file=sys.stderr)


@app.command
def run(
    model: Model,
    /,
    *corpus: Source,
    user_words: UserWords = None,
    separator: str = " ",
    threads: Threads = None,
    destination: WordOutputOptions = WordOutputOptions(),
    reading: RawOptions = RawOptions(),
) -> None:
    """Write the words of each document on a line.

    Parameters
    ----------
    separator
        What stands between words.
    """
    text = reading.open(list(corpus))
    check_output(destination.output, [model, *filter(None, [user_words])])
    lister = _open(model, user_words).model_.lister
    write_words(text, lister, destination, separator, threads)


@app.command
def score(
    model: Model,
    /,
    *files: str,
    user_words: UserWords = None,
    encoding: Encoding = "utf-8",
    json: JsonFlag = False,
) -> None:
    """Compare a segmenter's words with those of segmented text.

    Parameters
    ----------
    files
        Segmented text, as for `train`.
    """
    if not files:
        raise InputError("name the segmented files to score on")
    scores = _open(model, user_words).evaluate(_sentences(files, encoding))
    columns = ["precision", "recall", "F1", "unseen recall", "words", "unseen"]
    show(scores._asdict(), TextTable(columns, [scores]), as_json=json)


def _sentences(files: tuple[str, ...], encoding: str) -> list[list[str]]:
    return [words for file in files for words in read_segmented(file, encoding)]


def _open(model: str, user_words: Path | None) -> Segmenter:
    if model == "-" or Path(model).is_fifo():
        raise InputError("the segmenter or word list is read twice, so name a file, not a pipe")
    with open_input(model) as stream:
        is_segmenter = is_stored(stream.peek())
    segmenter = Segmenter.load(model) if is_segmenter else Segmenter.from_words(model)
    return segmenter.with_words(user_words) if user_words else segmenter
