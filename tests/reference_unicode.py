"""What the tokenizers library takes each character to be. Run this to rewrite repertoire.json."""

import json
from pathlib import Path

from tokenizers import Regex, normalizers, pre_tokenizers

FILE = Path(__file__).parents[1] / "src" / "firth" / "subword" / "repertoire.json"
EVERYTHING = "".join(chr(point) for point in range(0x110000) if not 0xD800 <= point < 0xE000)


def ranges(characters):
    points = set(map(ord, characters))
    firsts = sorted(point for point in points if point - 1 not in points)
    lasts = sorted(point for point in points if point + 1 not in points)
    return " ".join(f"{first:x}-{last:x}" for first, last in zip(firsts, lasts, strict=True))


def results(normalizer, characters, form="{}"):
    text = "|".join(form.format(c) for c in characters if c not in "|｜")
    kept = [c for c in characters if c not in "|｜"]
    return dict(zip(kept, normalizer.normalize_str(text).split("|"), strict=True))


def removed(normalizer, characters):
    return [c for c, result in results(normalizer, characters).items() if not result]


def set_apart(splitter, characters):
    return [c for c in characters if len(splitter.pre_tokenize_str(f"a{c}")) == 2]


def scripts(characters):
    splits = pre_tokenizers.UnicodeScripts().pre_tokenize_str
    known = "".join(c for c in characters if splits(c))
    groups = {}
    for run, _ in splits(known):
        first = next((first for first in groups if len(splits(first + run[0])) == 1), run[0])
        groups[first] = groups.get(first, "") + run
    return [ranges(group) for group in groups.values()]


def repertoire():
    assigned = normalizers.Replace(Regex(r"\p{Cn}+"), "").normalize_str(EVERYTHING)
    public = normalizers.Replace(Regex(r"\p{Co}+"), "").normalize_str(assigned)
    lowered = {c: r for c, r in results(normalizers.Lowercase(), EVERYTHING).items() if r != c}
    around = results(normalizers.NFD(), public, "\u0345{}\u0334")
    return {
        "assigned": ranges(assigned),
        "control": ranges(removed(normalizers.BertNormalizer(True, False, False, False), assigned)),
        "nonspacing": ranges(
            removed(normalizers.BertNormalizer(False, False, True, False), public)
        ),
        "mark": ranges(removed(normalizers.StripAccents(), public)),
        "punctuation": ranges(set_apart(pre_tokenizers.Punctuation(), public)),
        "numeric": ranges(set_apart(pre_tokenizers.Digits(), EVERYTHING[:0x20000])),
        "decomposable": ranges(
            ["｜", *(c for c, result in results(normalizers.NFKD(), public).items() if result != c)]
        ),
        "combining": ranges(c for c, result in around.items() if result[0] != "\u0345"),
        "cased": ranges(lowered),
        "lowercase": " ".join(lowered.values()),
        "scripts": scripts(public),
    }


if __name__ == "__main__":
    FILE.write_text(json.dumps(repertoire(), indent=1, ensure_ascii=False) + "\n", "utf-8")
