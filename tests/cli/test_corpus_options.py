from typing import get_args, get_type_hints

import pytest
from cyclopts import App

from firth import InputError
from firth.cli.corpus_options import CorpusOptions
from firth.corpus.readers import CorpusFormat, DocumentUnit


@pytest.fixture
def read(tmp_path):
    (tmp_path / "a.csv").write_text("en,a\nfr,b\nde,c\nen,a\n")
    app = App(result_action="return_value")

    @app.default
    def texts(sources: list[str], *, corpus: CorpusOptions = CorpusOptions()):
        return "".join(corpus.open(sources))

    common = [str(tmp_path), "--columns", "lang,body", "--field", "body"]
    return lambda options: app([*common, *options.split()], exit_on_error=False)


def test_options_reach_the_corpus(read):
    assert read("") == read("--sample 1.0") == "abca"
    assert read("--where lang=en --where lang=de --unique") == "ac"
    assert len(read("--sample 3")) == 3


@pytest.mark.parametrize("options", ["--where lang", "--where lang!=en", "--sample half"])
def test_mistakes(read, options):
    with pytest.raises(InputError, match=options.split()[0]):
        read(options)


def test_choices_equal_the_librarys():
    """They are spelled out twice, so that help needs no NumPy."""
    hints = get_type_hints(CorpusOptions)
    assert (hints["document"], get_args(hints["input_format"])[0]) == (DocumentUnit, CorpusFormat)
