import subprocess
import sys
from dataclasses import dataclass

import pytest
from cyclopts import App

import firth
from firth.cli import build_app, run
from firth.cli.setting_options import SettingOptions, options_from


@dataclass
class SmallSettings:
    """Settings.

    Parameters
    ----------
    dim, depth
        A size, on
        two lines.
    """

    dim: int = 3
    depth: int = 1
    progress: bool = False


@dataclass
class LargeSettings(SmallSettings):
    """Settings.

    Parameters
    ----------
    rate
        The step.
    """

    dim: int = 9
    rate: float = 0.5


def options_of(app):
    arguments = app.assemble_argument_collection(parse_docstring=True)
    return {a.name: a for a in arguments if a.parse and not a.children}


def test_options_take_their_types_defaults_and_help_from_the_settings():
    @options_from({"small": SmallSettings, "large": LargeSettings}, omit="depth")
    class Options(SettingOptions):
        """Options.

        Parameters
        ----------
        rate
            A note.
        """

    app = App(result_action="return_value")

    @app.default
    def command(*, settings: Options = Options()):
        return settings.given()

    assert {name: (o.parameter.help, o.show_default) for name, o in options_of(app).items()} == {
        "--dim": ("A size, on two lines.", "3 for small, 9 for large"),
        "--rate": ("For large: the step. A note.", "0.5"),
    }
    assert app([]) == {}
    assert app(["--dim", "3", "--rate", "0"]) == {"dim": 3, "rate": 0.0}


def test_every_option_of_every_command_has_help():
    def unexplained(app, name):
        if app.default_command:
            yield from (f"{name} {o}" for o, a in options_of(app).items() if not a.parameter.help)
        for child in app:
            if not child.startswith("-"):
                yield from unexplained(app[child], f"{name} {child}")

    assert list(unexplained(build_app(), "firth")) == []


def test_index_build_shows_the_word_rule_that_it_uses(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "1000")
    assert run(["index", "build", "--help"]) == 0
    assert "[default: default]" not in capsys.readouterr().out


@pytest.mark.parametrize("name", ["BM25", "Classifier", "Node2Vec", "Segmenter", "SkipGram"])
def test_a_models_docstring_explains_its_inherited_settings(name):
    model = getattr(firth, name)
    assert set(model().get_params()) <= set(model.__doc__.splitlines())


def test_the_training_commands_show_their_help_without_numpy():
    code = """
import sys
from firth.cli import run
for command in ["train", "graph", "shift"]:
    run([command, "--help"])
assert "numpy" not in sys.modules
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
