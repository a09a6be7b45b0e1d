"""Writes docs/api.md, and the table of settings in docs/training.md, from the code's docstrings."""

import inspect
import re
from pathlib import Path
from pkgutil import resolve_name

import firth
from firth.cli import build_app
from firth.core.estimator import setting_help

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
TRAINING_PAGE = PAGE.with_name("training.md")
INTRODUCTION = """\
# API reference

<!-- Written by `python tests/api_reference.py`; edit the docstrings, not this page. -->

Every command and public name, in a line each. `firth COMMAND --help` and Python's `help` say more.
Models follow scikit-learn's conventions: settings go to the constructor, `fit` returns the model,
and what it learned ends in `_`. In a signature, `...` stands for the other settings of `SkipGram`.
"""

# A name goes under the title of the longest prefix of its module.
SECTIONS = {
    "corpus": "Corpora",
    "rules": "Corpora",
    "analysis": "Corpora",
    "counts.phrases": "Corpora",
    "counts.statistics": "Corpora",
    "text": "Words and sentences",
    "segment": "Segmentation",
    "subword": "Tokenizers",
    "corpus.shards": "Tokenizers",
    "models": "Training vectors",
    "models.graphs": "Graphs",
    "models.neural": "Neural models",
    "models.classifier": "Classifier",
    "models.topics": "Topics",
    "vectors": "Vectors",
    "counts": "Counts, search and sentence vectors",
    "search": "Counts, search and sentence vectors",
    "vectors.model2vec": "Counts, search and sentence vectors",
    "vectors.sentence_vectors": "Counts, search and sentence vectors",
    "evaluate": "Evaluation",
    "senses": "Senses",
    "explore": "Explorer and plots",
    "core": "Arrays and errors",
    "errors": "Arrays and errors",
}
# What the manual imports from a module, and not from `firth` itself.
IN_MODULES = {
    "corpus.shards": "write_shards read_shards",
    "segment.scores": "score_segmentation",
    "subword.compare": "smaller_tokenizers",
    "evaluate": "load_benchmarks fetch_benchmarks",
    "senses.glosses": "definitions gloss_bags feature_vectors",
    "explore.plot": "word_map word_pairs word_axes similarity cooccurrence zipf growth losses "
    "evaluation save",
}
# Members that serve firth's other modules, by class; those under "" belong to several.
INTERNAL = {
    "": "check_settings get_params set_params restore stored",
    "VectorModel": "described encode fit_encoded has_context_vectors stored_settings",
    "Corpus": "batches blocks identified_batches one_shot passages repeatable size_hint "
    "raw_blocks texts_of with_source with_words",
    "Phrases": "fit_join",
    "Normalizer": "maps_ascii_by_character",
    "Tokenizer": "sha256 visit_ids word_rule",
    "Vectors": "check_finite directions exact_ids from_ngrams lookup rows stored_matrix "
    "vocabulary "
    "with_matrix",
}


def summary(thing):
    return " ".join((inspect.getdoc(thing) or "").split("\n\n")[0].split())


def parameters(function):
    """As in a signature, without types."""
    if isinstance(function, type) and issubclass(function, Exception):
        return ""
    found = inspect.signature(function).parameters
    shared = inspect.signature(firth.SkipGram).parameters
    is_short = function is not firth.SkipGram and found.keys() >= shared.keys()
    kept = [
        parameter.replace(annotation=parameter.empty)
        for name, parameter in found.items()
        if name != "self" and not (is_short and parameter == shared.get(name))
    ]
    text = str(inspect.Signature(kept))
    return f"{text[:-1]}{', ' if kept else ''}...)" if is_short else text


def members(kind):
    classes = ["", *(parent.__name__ for parent in kind.__mro__)]
    hidden = {name for owner in classes for name in INTERNAL.get(owner, "").split()}
    for name, member in inspect.getmembers_static(kind):
        owner = next(parent for parent in kind.__mro__ if name in vars(parent))
        is_public = owner.__module__.startswith("firth") and name[0] != "_" and name not in hidden
        if is_public and hasattr(member, "__get__") and not inspect.ismemberdescriptor(member):
            member = getattr(kind, name)
            yield name + (parameters(member) if callable(member) else ""), summary(member)


def entry(name, thing):
    lines = [f"- **`{name}{parameters(thing)}`**: {summary(thing)}"]
    if isinstance(thing, type):
        lines += [f"  - `{call}`: {text}" for call, text in members(thing)]
    return [line.removesuffix(": ") for line in lines]


def commands(app, name):
    """A row of the table for this command, and for each command under it."""
    if app.default_command:
        words = [name]
        for argument in app.assemble_argument_collection():
            field = argument.field_info
            if field.is_positional and not argument.keys:
                word = field.name.upper() + "..." * (field.kind is field.VAR_POSITIONAL)
                words.append(word if field.default is field.empty else f"[{word}]")
            elif argument.required and not argument.children:
                words += [argument.name, field.name.upper()]
        yield f"| `{' '.join(words)}` | {summary(app.default_command)} |"
    for child in app:
        if not child.startswith("-"):
            yield from commands(app[child], f"{name} {child}")


def reference():
    things = {name: getattr(firth, name) for name in sorted(firth.__all__)}
    for module, names in IN_MODULES.items():
        things |= {f"{module}.{n}": resolve_name(f"firth.{module}:{n}") for n in names.split()}
    sections = {title: [] for title in SECTIONS.values()}
    for name, thing in things.items():
        fitting = [prefix for prefix in SECTIONS if thing.__module__.startswith(f"firth.{prefix}")]
        sections[SECTIONS[max(fitting, key=len)]] += entry(f"firth.{name}", thing)
    lines = [INTRODUCTION, "## Commands\n", "| Command | What it does |", "| --- | --- |"]
    lines += commands(build_app(), "firth")
    for title, entries in sections.items():
        lines += [f"\n## {title}\n", *entries]
    return "\n".join(lines) + "\n"


def training_page():
    """The page, with a fresh table of the word2vec family's settings."""
    helps, fasttext = setting_help(firth.SkipGram), firth.FastText().get_params()
    lines = ["| Setting | Default (`fasttext`'s) | Meaning |", "| --- | --- | --- |"]
    for name, default in firth.SkipGram().get_params().items():
        other = "" if fasttext[name] == default else f" (`{fasttext[name]}`)"
        lines.append(f"| `{name}` | `{default}`{other} | {' '.join(helps[name].split())} |")
    page = TRAINING_PAGE.read_text("utf-8")
    return re.sub(r"(?m)^\| Setting \|.*(\n\|.*)*", lambda _: "\n".join(lines), page)


if __name__ == "__main__":
    TRAINING_PAGE.write_text(training_page(), "utf-8", newline="\n")
    PAGE.write_text(reference(), "utf-8", newline="\n")
