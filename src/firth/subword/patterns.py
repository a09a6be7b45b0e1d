"""Well-known split patterns, and the dialects in which files write patterns."""

import re

_CONTRACTIONS = "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_SIGNS = r" ?[^\s\p{L}\p{N}]+"
_SPACES = r"\s+(?!\S)|\s+"

PATTERNS = {
    "gpt2": rf"'s|'t|'re|'ve|'m|'ll|'d| ?\p{{L}}+| ?\p{{N}}+|{_SIGNS}|{_SPACES}",
    "cl100k": rf"{_CONTRACTIONS}|{_LEAD}\p{{L}}+|\p{{N}}{{1,3}}|{_SIGNS}[\r\n]*"
    rf"|\s+\z|\s*[\r\n]|{_SPACES}",
    "o200k": rf"{_LEAD}{_UPPER}*{_LOWER}+{_CONTRACTIONS}?|{_LEAD}{_UPPER}+{_LOWER}*{_CONTRACTIONS}?"
    rf"|\p{{N}}{{1,3}}|{_SIGNS}[\r\n/]*|\s*[\r\n]+|{_SPACES}",
    "llama3": rf"{_CONTRACTIONS}|{_LEAD}\p{{L}}+|\p{{N}}{{1,3}}|{_SIGNS}[\r\n]*"
    rf"|\s*[\r\n]+|{_SPACES}",
    "qwen": rf"{_CONTRACTIONS}|{_LEAD}\p{{L}}+|\p{{N}}|{_SIGNS}[\r\n]*|\s*[\r\n]+|{_SPACES}",
    # The default for training. As in GPT-2, a number takes the space before it. As in o200k, a
    # word keeps its vowel signs and may start with a sign, and signs take the line ends after them.
    "firth": rf"{_LEAD}[\p{{L}}\p{{M}}][\p{{L}}\p{{M}}\x{{200c}}\x{{200d}}]*| ?\p{{N}}+"
    rf"|{_SIGNS}[\r\n]*|\s*[\r\n]+|{_SPACES}",
}
"""As tokenizer.json has them, in Oniguruma's syntax."""

_ESCAPE = r"\\[pPx]\{[^}]*\}|\\x\w\w|\\u\w{4}|\\."
_OUTSIDE_SET = re.compile(rf"{_ESCAPE}|\[\^?\]?|\(\?[imx-]+[:)]|\{{[\d,]+\}}[+?]?|.", re.DOTALL)
_INSIDE_SET = re.compile(rf"{_ESCAPE}|\[:\^?\w+:\]|\[\^?\]?|.", re.DOTALL)
_COUNT = re.compile(r"\{[\d,]+\}")

_WORD = r"[[\w--[\u200c\u200d]]\xb2\xb3\xb9\xbc-\xbe]"
_FROM_ONIGURUMA = {
    "^": r"(?:\A|(?<=\n)(?!\Z))",
    "$": r"(?:(?=\n)|\Z)",
    r"\z": r"\Z",
    r"\Z": r"(?=\n?\Z)",
    r"\h": "[0-9a-fA-F]",
    r"\H": "[^0-9a-fA-F]",
    r"\w": _WORD,
    r"\W": f"[^{_WORD}]",
    r"\b": f"(?:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))",
    r"\B": f"(?:(?<={_WORD})(?={_WORD})|(?<!{_WORD})(?!{_WORD}))",
    r"\e": r"\x1b",
}
_FROM_ONIGURUMA_SET = {
    **{name: _FROM_ONIGURUMA[name] for name in (r"\h", r"\H", r"\e")},
    r"\w": r"[\w--[\u200c\u200d]]",
    r"\W": r"[\W\u200c\u200d]",
    "|": r"\|",
    "~": r"\~",
}


def from_oniguruma(pattern: str) -> str:
    """A pattern of tokenizer.json in the syntax of the regex library."""
    written: list[str] = []
    for token, in_set, operand in _tokens(pattern):
        if token.startswith(r"\x{"):
            token = rf"\U{token[3:-1]:0>8}"
        elif token[:4] in (r"\p{^", r"\P{^"):
            token = token[:3].swapcase() + token[4:]
        elif in_set:
            token = r"\-" if token == written[-1] == "-" else _FROM_ONIGURUMA_SET.get(token, token)
        elif token.startswith("(?"):
            token = token.replace("m", "s")
        elif (count := _COUNT.match(token)) and (token[-1] == "+" or "," not in token):
            if token != count[0]:  # The sign repeats the whole, and is no modifier.
                written[operand] = f"(?:{written[operand]}"
                token = f"{count[0]}){token[-1]}"
        else:
            token = _FROM_ONIGURUMA.get(token, token)
        written.append(token)
    return "".join(written)


def to_oniguruma(pattern: str) -> str:
    """A pattern of tiktoken in the syntax of tokenizer.json."""
    tokens = _tokens(pattern)
    written: list[str] = []
    for index, (token, in_set, operand) in enumerate(tokens):
        if not in_set and _COUNT.match(token) and token[-1] == "+":
            token = token[:-1]
            opened = sum(
                (t[0] == "(") - (t[-1] == ")")
                for t, s, _ in tokens[:index]
                if t[0] != "\\" and not s
            )
            # At the end of an alternative, nothing could make it give characters back.
            if opened or (index + 1 < len(tokens) and tokens[index + 1][0] != "|"):
                written[operand], token = f"(?>{written[operand]}", f"{token})"
        elif not in_set:
            token = {"^": r"\A", "$": r"\z"}.get(token, token)
        written.append(token)
    return "".join(written)


def _tokens(pattern: str) -> list[tuple[str, bool, int]]:
    """Each token, whether it is in a set, and the token at which the operand before it starts."""
    tokens: list[tuple[str, bool, int]] = []
    opened: list[int] = []
    at = depth = operand = 0
    while found := (_INSIDE_SET if depth else _OUTSIDE_SET).match(pattern, at):
        token, at = found[0], found.end()
        tokens.append((token, depth > 0, operand))
        if not depth:
            if token[0] == "(" and token[-1] != ")":
                opened.append(len(tokens) - 1)
            operand = opened.pop() if token == ")" and opened else len(tokens) - 1
        depth += (token[0] == "[" and token[-2:] != ":]") - (token == "]" and depth > 0)
    return tokens
