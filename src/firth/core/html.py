"""Tables for notebooks."""

from collections.abc import Iterable, Sequence
from html import escape

from firth.core.escapes import printable

# The classes keep a notebook's MathJax from typesetting a word such as $x^$.
PLAIN_TEXT = 'class="tex2jax_ignore mathjax_ignore"'


def html_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Every string in it stays text."""
    head = "".join(_cell("th", name) for name in columns)
    body = "".join(f"<tr>{''.join(_cell('td', value) for value in row)}</tr>" for row in rows)
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return f"<div {PLAIN_TEXT}><p><b>{escape(printable(title))}</b></p>{table}</div>"


def _cell(tag: str, value: object) -> str:
    if isinstance(value, str):
        text = escape(printable(value)) if value else ""
    else:
        text = "" if value is None else format(value, "z.3f" if isinstance(value, float) else ",")
    return f'<{tag} style="text-align: left">{text}</{tag}>'
