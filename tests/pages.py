"""The pages of the manual, and a way to run their code blocks as a reader would.

- `python` blocks share one namespace a page. A comment that starts with a value, after an
  expression or on the line below it, is the expression's result, to the digits shown.
- `sh` blocks have a command a line. In `console` blocks a command follows `$ `, and the lines below
  it are what it prints.
- Blocks of any other language, such as `text`, are only shown.
- `<!-- not run: REASON -->` on the line above a block leaves it out.
"""

import ast
import contextlib
import io
import re
import shlex
import subprocess
import tokenize
from pathlib import Path

import numpy as np
from markdown_it import MarkdownIt

from firth.cli import run

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", *sorted(p.relative_to(ROOT).as_posix() for p in ROOT.glob("docs/**/*.md"))]
NOT_RUN = re.compile(r"<!-- not run: \S.* -->\n")
DECIMAL = re.compile(r"-?\d+\.(\d+)")


def parse(page):
    return MarkdownIt().enable("table").parse((ROOT / page).read_text("utf-8"))


def code_blocks(page):
    """The language, first line and code of each block that is to be run."""
    tokens = parse(page)
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type in ("fence", "code_block"):
            assert token.info, f"the block at {page}:{token.map[0] + 1} names no language"
            is_marked = before is not None and NOT_RUN.fullmatch(before.content)
            if token.info in ("python", "sh", "console") and not is_marked:
                yield token.info, token.map[0] + 2, token.content


def run_page(page):
    """Run the page's blocks in order, in the current folder, and give the names that they set."""
    names = {"__name__": "__main__"}
    for language, line, code in code_blocks(page):
        if language == "python":
            run_python("\n" * (line - 1) + code, names, str(ROOT / page))
        elif language == "sh":
            for command in code.replace("\\\n", "").splitlines():
                run_command(command)
        else:
            for step in re.split(r"^\$ ", code.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
                command, shown = step.split("\n", 1)
                printed = run_command(command)
                assert not shown or agrees(shown, printed), f"{command} prints\n{printed}"
    return names


def run_command(command):
    """What a command prints. It must succeed. firth runs in this process if it needs no shell."""
    arguments = shlex.split(command, comments=True)
    if arguments[:1] != ["firth"] or any(re.match(r"[|<>&$]", word) for word in arguments):
        shell = ["bash", "-o", "pipefail", "-c", command]
        return subprocess.run(shell, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
    out = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
    with contextlib.redirect_stdout(out):
        assert run(arguments[1:]) == 0, command
    return out.buffer.getvalue().decode()


def run_python(code, names, file):
    tokens = tokenize.generate_tokens(io.StringIO(code).readline)
    comments = {token.start: token.string for token in tokens if token.type == tokenize.COMMENT}
    for statement in ast.parse(code, file).body:
        if not isinstance(statement, ast.Expr):
            exec(compile(ast.Module([statement], []), file, "exec"), names)
            continue
        value = eval(compile(ast.Expression(statement.value), file, "eval"), names)
        last = statement.end_lineno
        beside = [text for (line, _), text in comments.items() if line == last]
        comment = beside[0] if beside else comments.get((last + 1, 0), "")
        if shown := leading_value(comment.removeprefix("# ")):
            with np.printoptions(legacy="1.25", linewidth=1000):
                assert agrees(shown, repr(value)), f"{file}:{last} gives {value!r}, not {shown}"


def leading_value(comment):
    """The value with which a comment starts, or None for prose and shapes such as `[word, ...]`."""
    for end in reversed([found.start() for found in re.finditer(r"[:;,] |$", comment)]):
        with contextlib.suppress(SyntaxError):
            tree = ast.parse(comment[:end], mode="eval")
            # Names are allowed only as in `array([1], dtype=object)`.
            outside_calls = re.sub(r"\w+\(.*\)", "0", ast.unparse(tree))
            with contextlib.suppress(ValueError, TypeError):
                ast.literal_eval(outside_calls)
                return ast.unparse(tree)
    return None


def agrees(shown, found):
    """Whether the texts are equal, once numbers are rounded to the digits shown."""
    digits = iter(map(len, DECIMAL.findall(shown)))
    return DECIMAL.sub(lambda number: f"{float(number[0]):.{next(digits, 0)}f}", found) == shown
