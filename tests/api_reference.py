"""Writes docs/api.md, and the table of settings in docs/training.md, from the code's docstrings."""

import inspect
import re
from pathlib import Path
from pkgutil import resolve_name

import griffe

import firth
from firth.cli import build_app
from firth.core.estimator import Estimator, setting_help

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
TRAINING_PAGE = PAGE.with_name("training.md")
INTRODUCTION = """\
# API reference

<!-- Written by `python tests/api_reference.py`; edit the docstrings, not this page. -->

Every command and public name. `firth COMMAND --help` and Python's `help` say more. Models follow
scikit-learn's conventions: settings go to the constructor, `fit` returns the model, and what it
learned ends in `_`. [Results](#results) and [other types](#other-types) end the page.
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
    "VectorModel": "annotate described encode fit_encoded has_context_vectors ngram_lengths "
    "stored_settings view",
    "BM25": "describing",
    "Corpus": "batches blocks identified_batches one_shot passages repeatable size_hint "
    "raw_blocks texts_of with_source with_words",
    "Phrases": "fit_join",
    "Normalizer": "contextual_ascii maps_ascii_by_character",
    "Ragged": "trusted",
    "Tokenizer": "sha256 visit_ids word_rule",
    "Vectors": "check_file check_finite directions exact_ids from_ngrams rows stored_matrix "
    "vocabulary with_matrix",
}
# Results that users only pass on, so that their members are not listed.
OPAQUE = {
    "Analyzer",
    "Benchmark",
    "PatternSplitter",
    "Rotation",
    "Strings",
    "TextEncoder",
    "Vocabulary",
}
UNDESCRIBED = "**No description.**"
UNTYPED = "**no type**"


def summary(thing):
    return first_paragraph(inspect.getdoc(thing))


def source_summary(source):
    """As written. At run time, a record with no docstring has its signature for one."""
    return first_paragraph(source.docstring and source.docstring.value)


def first_paragraph(text):
    return " ".join((text or "").split("\n\n")[0].split()) or UNDESCRIBED


def table_row(*cells):
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def public_members(kind):
    """The methods and properties that a class offers to users, with the class that defines each."""
    classes = ["", *(parent.__name__ for parent in kind.__mro__)]
    hidden = {name for owner in classes for name in INTERNAL.get(owner, "").split()}
    for name, member in inspect.getmembers_static(kind):
        owner = next(parent for parent in kind.__mro__ if name in vars(parent))
        is_public = owner.__module__.startswith("firth") and name[0] != "_" and name not in hidden
        if is_public and (inspect.isroutine(member) or isinstance(member, property)):
            yield name, owner


class Reference:
    """Writes entries. Types are as the source spells them, since Python expands their aliases."""

    def __init__(self):
        self._package = griffe.load("firth", search_paths=[Path(firth.__file__).parents[1]])
        self._settings = {}
        self.returned, self.mentioned = {}, {}

    def _source(self, thing):
        return self._package.modules_collection[f"{thing.__module__}.{thing.__qualname__}"]

    def type(self, annotation, is_returned=False):
        """The text of an annotation. firth's names in it are noted, for the end of the page."""
        if annotation is None:
            return UNTYPED
        for part in [] if isinstance(annotation, str) else annotation.iterate(flat=True):
            if isinstance(part, griffe.ExprName) and part.canonical_path.startswith("firth."):
                found = self._package.modules_collection[part.canonical_path]
                found = found.final_target if found.is_alias else found
                if not found.is_module:
                    is_result = is_returned and found.is_class and found.name not in OPAQUE
                    noted = self.returned if is_result else self.mentioned
                    noted[found.path] = found
        return str(annotation)

    def parameters(self, function, source, is_returned=False):
        shown = []
        for name, parameter in inspect.signature(function).parameters.items():
            if name != "self":
                hint = self.type(source.parameters[name].annotation, is_returned)
                shown.append(parameter.replace(annotation=Verbatim(hint)))
        return str(inspect.Signature(shown))

    def call(self, name, function, source):
        returns = self.type(source.returns, is_returned=True)
        return f"`{name}{self.parameters(function, source)} -> {returns}`"

    def members(self, kind):
        for name, owner in public_members(kind):
            member, source = getattr(kind, name), self._source(owner)[name]
            if source.is_function:
                yield f"- {self.call(name, member, source)}: {summary(member)}"
            else:
                hint = self.type(source.annotation, is_returned=True)
                yield f"- `{name}: {hint}`: {summary(member)}"

    def settings(self, name, kind):
        """A table of a model's settings, less those that it shares with an earlier model."""
        helps, source = setting_help(kind), self._source(kind)
        rows = {}
        for setting, parameter in inspect.signature(kind).parameters.items():
            hint = self.type(source.parameters[setting].annotation)
            default = "" if parameter.default is parameter.empty else f"`{parameter.default!r}`"
            help = first_paragraph(helps.get(setting))
            rows[setting] = table_row(f"`{setting}`", f"`{hint}`", default, help)

        def shared(other):
            earlier = self._settings[other]
            return (
                set(earlier.values()) & set(rows.values()) if earlier.keys() <= rows.keys() else ()
            )

        like = max(self._settings, key=lambda other: len(shared(other)), default=None)
        omitted = shared(like) if like and len(shared(like)) > 5 else ()
        self._settings[name] = rows
        own = [row for row in rows.values() if row not in omitted]
        if omitted:
            yield f"Its settings are those of `{like}`{', but for these:' if own else '.'}\n"
        if own:
            yield from [
                "| Setting | Type | Default | Meaning |",
                "| --- | --- | --- | --- |",
                *own,
                "",
            ]

    def entry(self, name, thing):
        yield f"\n### `{name}`\n"
        if not isinstance(thing, type):
            yield f"{self.call(thing.__name__, thing, self._source(thing))}\n\n{summary(thing)}"
        elif issubclass(thing, Exception):
            bases = ", ".join(f"`{base.__name__}`" for base in thing.__bases__)
            yield f"{summary(thing)} A subclass of {bases}."
        elif issubclass(thing, Estimator):
            yield from [f"{summary(thing)}\n", *self.settings(name, thing), *self.members(thing)]
        else:
            yield f"`{thing.__name__}{self.parameters(thing, self._source(thing))}`\n"
            yield from [f"{summary(thing)}\n", *self.members(thing)]

    def result(self, source):
        """A class that only firth makes, by its fields and members."""
        kind = resolve_name(source.path)
        fields = {
            name: field
            for name, field in source.attributes.items()
            if name[0] != "_" and field.annotation and "property" not in field.labels
        }
        hints = [f"{name}: {self.type(field.annotation, True)}" for name, field in fields.items()]
        listed = f" Its fields are `{', '.join(hints)}`." if hints else ""
        yield f"- **`{source.name}`**: {source_summary(source)}{listed}"
        for name, field in fields.items():
            if field.docstring:
                yield f"  - `{name}`: {source_summary(field)}"
        yield from (f"  {line}" for line in self.members(kind))

    def other_type(self, source):
        meaning = source_summary(source)
        if not source.is_class:
            meaning = f"`{self.type(source.value)}`" + (f". {meaning}" if source.docstring else "")
        return table_row(f"`{source.name}`", f"`{source.module.path}`", meaning)


class Verbatim(str):
    """An annotation that a signature prints without quotes."""

    __repr__ = str.__str__


def described_once(noted, describe, listed):
    """Entries for the types in `noted`, by name. Describing one may note more."""
    entries = {}
    while paths := noted.keys() - listed:
        listed |= paths
        entries |= {(noted[path].name, path): describe(noted[path]) for path in paths}
    return [entries[key] for key in sorted(entries)]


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
    # SkipGram comes first, as other models' settings refer to it.
    names = sorted(firth.__all__, key=lambda name: (name != "SkipGram", name))
    things = {name: getattr(firth, name) for name in names}
    for module, names in IN_MODULES.items():
        things |= {f"{module}.{n}": resolve_name(f"firth.{module}:{n}") for n in names.split()}
    sections = {title: {} for title in SECTIONS.values()}
    for name, thing in things.items():
        fitting = [prefix for prefix in SECTIONS if thing.__module__.startswith(f"firth.{prefix}")]
        sections[SECTIONS[max(fitting, key=len)]][f"firth.{name}"] = thing

    lines = [INTRODUCTION, "## Commands\n", "| Command | What it does |", "| --- | --- |"]
    lines += commands(build_app(), "firth")
    writer = Reference()
    for title, section in sections.items():
        lines.append(f"\n## {title}")
        for name, thing in section.items():
            lines += writer.entry(name, thing)

    listed = {f"{thing.__module__}.{thing.__qualname__}" for thing in things.values()}
    lines.append("\n## Results\n")
    lines += described_once(writer.returned, lambda found: "\n".join(writer.result(found)), listed)
    lines += ["\n## Other types\n", "| Name | Module | Meaning |", "| --- | --- | --- |"]
    lines += described_once(writer.mentioned, writer.other_type, listed)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)) + "\n"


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
