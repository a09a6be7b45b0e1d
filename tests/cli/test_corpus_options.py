import pytest
from cyclopts import App

from firth import InputError
from firth.cli.corpus_options import CorpusOptions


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
