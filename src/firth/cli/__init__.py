"""The command line: each command parses, calls the library and prints."""

import logging
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from cyclopts import App, CycloptsError, MissingArgumentError, Parameter, UnknownOptionError

from firth import __version__
from firth.core.escapes import printable
from firth.core.gensim_names import firth_name
from firth.errors import FirthError, FirthWarning

# A command's module is imported only when it runs, so its summary has to stand here.
_COMMANDS = {
    "demo": ("demo:demo", "Train on text that is already on this machine, and try the result."),
    "train": ("train:train", "Learn word vectors from text."),
    "similar": ("query:similar", "List the nearest neighbours of words."),
    "analogy": ("query:analogy", "A is to B as C is to what?"),
    "distill": ("distill:distill", "Learn static sentence vectors from a transformer."),
    "embed": ("embed:embed", "Write a vector for each document."),
    "evaluate": ("evaluate:evaluate", "Score word vectors or a text encoder on benchmarks."),
    "explore": ("explore:explore", "Look at vectors, an index or another model in a browser."),
    "plot": ("plot:app", "Draw a figure, as PNG, SVG or PDF."),
    "text": ("text:app", "Split text into words and sentences, count them, and drop duplicates."),
    "tokenizer": ("tokenizer:app", "Train subword tokenizers, and encode and decode with them."),
    "segmenter": ("segmenter:app", "Split Chinese, Japanese and other text without spaces."),
    "senses": ("senses:app", "Look words up in WordNet, and find their senses in text."),
    "index": ("index:app", "Build a search index of documents, and search it."),
    "topics": ("topics:topics", "Find the topics of documents."),
    "reduce": ("reduce:reduce", "Give vectors fewer dimensions."),
    "convert": ("convert:convert", "Write vectors in another format, or make a model smaller."),
    "classifier": ("classifier:app", "Learn to label texts, and label or filter them."),
    "align": ("align:align", "Map one model's space onto another's, and translate words."),
    "shift": ("shift:shift", "Find the words that changed meaning between periods or groups."),
    "bias": ("bias:bias", "Measure associations between groups of words."),
    "graph": ("graph:graph", "Learn vectors for a graph's nodes, or for items in sequences."),
}


def build_app() -> App:
    app = App(
        name="firth",
        help="From raw text to tokens, word vectors and answers.",
        version=__version__,
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for position, (name, (home, summary)) in enumerate(_COMMANDS.items()):
        app.command(f"firth.cli.{home}", name=name, help=summary, sort_key=position)
    return app


def run(arguments: Sequence[str]) -> int:
    """Run a command and return its exit status. A user's mistake is one line and status 2."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", FirthWarning)
            warnings.showwarning = lambda message, *_, **__: _tell(f"warning: {message}")
            build_app()(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes standard output again as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt as stop:
        _tell("interrupted")
        return 128 + (stop.args[0] if isinstance(stop, _Terminated) else int(signal.SIGINT))
    except (FirthError, CycloptsError, OSError, MemoryError) as error:
        _tell(f"error: {_describe(error)}")
        return 2
    return 0


def main() -> NoReturn:
    _show_log()
    _unwind_on_termination()
    sys.exit(run(sys.argv[1:]))


class _Terminated(KeyboardInterrupt):
    """A signal to end, whose number is the argument. All that cleans up after Ctrl-C sees it."""


def _unwind_on_termination() -> None:
    def terminate(number: int, _: object) -> NoReturn:
        raise _Terminated(number)

    for number in signal.Signals:
        # One that is ignored, as under nohup, stays so.
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, terminate)


def _describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, MissingArgumentError) and error.argument and error.keyword is None:
        # cyclopts says that it "requires an argument", though it was not given at all.
        command = " ".join(["firth", *(error.command_chain or ())])
        return f"{error.argument.name} is required: see {command} --help"
    if isinstance(error, UnknownOptionError):
        given = (error.token.keyword or error.token.value).partition("=")[0]
        options = {_setting(name): name for own in error.argument_collection for name in own.names}
        if name := firth_name(_setting(given), options):
            return f"for gensim's {given}, use {options[name]}"
    if isinstance(error, MemoryError):
        return f"out of memory. {error}"
    return str(error)


def _setting(option: str) -> str:
    return option.lstrip("-").replace("-", "_")


def _tell(message: str) -> None:
    print("firth:", printable(" ".join(message.splitlines()).strip()), file=sys.stderr)


class _EachOnce(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._said:
            self._said.add(message)
            print(message, file=sys.stderr)


def _show_log() -> None:
    """Say which language was found, and that kernels are being compiled."""
    for log in map(logging.getLogger, ("firth.language", "firth.compile")):
        log.setLevel(logging.INFO)
        log.addHandler(_EachOnce())
