"""A comparison as HTML, with no script and nothing to load."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape

from firth.core.escapes import printable
from firth.core.html import PLAIN_TEXT
from firth.evaluate.scores import Score

_STYLE = """
.firth { border-collapse: collapse; font-variant-numeric: tabular-nums }
.firth th, .firth td { padding: .3em .8em; text-align: left; vertical-align: top }
.firth tbody { border-top: 1px solid #8884 }
.firth small { display: block; opacity: .7; font-weight: normal }
.firth svg { display: block; width: 10em; height: .7em; overflow: visible; stroke: #4c78d0 }
.firth .gain { color: #1a8f4c; opacity: 1 }
.firth .loss { color: #d9482b; opacity: 1 }
"""
_LEGEND = (
    "Bars and brackets are 95% bootstrap intervals, and the grey mark is chance. Models are scored "
    "on the items that all of them cover. A gain is over the first model, and is coloured where a "
    "paired test gives p &lt; 0.05."
)


def page(models: Sequence[str], results: Mapping[str, Sequence[Score]]) -> str:
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>Evaluation</title>\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        "<style>html { color-scheme: light dark; font: 15px system-ui; margin: 2em }</style>\n"
        f"<h1>Evaluation</h1>\n<p>{_LEGEND}</p>\n{table(models, results)}\n</html>\n"
    )


def table(models: Sequence[str], results: Mapping[str, Sequence[Score]]) -> str:
    headings = "".join(f"<th>{_text(name)}</th>" for name in ["Benchmark", "Measure", *models])
    bodies = "\n".join(f"<tbody>{''.join(_rows(*result))}</tbody>" for result in results.items())
    head = f"<thead><tr>{headings}</tr></thead>"
    content = f'<table class="firth">{head}\n{bodies}</table>'
    return f"<style>{_STYLE}</style>\n<div {PLAIN_TEXT}>{content}</div>"


def _rows(name: str, scores: Sequence[Score]) -> Iterator[str]:
    first, scored = scores[0], max(score.scored for score in scores)
    about = f"<small>{first.kind}, {scored:,} of {first.items:,} items</small>"
    heading = f'<th rowspan="{len(first.figures)}">{_text(name)}{about}</th>'
    for figure in first.figures:
        marks = [x for s in scores for x in (*s.intervals.get(figure, ()), s.chance.get(figure, 0))]
        cells = (_cell(score, figure, min(marks), max(marks), bool(heading)) for score in scores)
        yield f"<tr>{heading}<td>{figure}</td>{''.join(cells)}</tr>"
        heading = ""


def _cell(score: Score, figure: str, least: float, most: float, with_coverage: bool) -> str:
    coverage = f"<small>covers {score.coverage:.1%}</small>" if with_coverage else ""
    if (value := score[figure]) is None:
        return f"<td>no score{coverage}</td>"

    def at(number: float) -> str:
        return f"{(number - least) / (most - least or 1):.1%}"

    low, high = score.intervals[figure]
    bar = f'<line x1="{at(low)}" x2="{at(high)}" y1="50%" y2="50%" stroke-width="3"/>'
    bar += f'<circle cx="{at(value)}" cy="50%" r="3" fill="#4c78d0"/>'
    if (chance := score.chance.get(figure)) is not None:
        bar += f'<line x1="{at(chance)}" x2="{at(chance)}" y2="100%" stroke="#888"/>'
    gain = ""
    if gap := score.versus_first.get(figure):
        style = ("gain" if gap.gain > 0 else "loss") if gap.significant else "noise"
        gain = f'<small class="{style}">{gap.gain:+z.3f}, p = {gap.p:.2g}</small>'
    figures = f"<b>{value:z.3f}</b> [{low:z.3f}, {high:z.3f}]"
    return f"<td>{figures}<svg>{bar}</svg>{gain}{coverage}</td>"


def _text(text: str) -> str:
    return escape(printable(text))
