"""The neural language model against a Kneser-Ney bigram model, on Shakespeare."""

import math
import re
import tarfile
from collections import Counter
from itertools import pairwise

from benchmarks.harness import THREADS, Clock, Contender, Figures, Task
from benchmarks.inputs import DATA

MIN_COUNT = 5
DISCOUNTS = (0.6, 0.7, 0.75, 0.8, 0.85, 0.9)


def speeches() -> tuple[list[list[str]], list[list[str]]]:
    """The words of each speech, to train on and, for every tenth, to test on."""
    found = []
    with tarfile.open(DATA / "corpora" / "shakespeare-plays.tar.xz") as plays:
        for play in plays:
            text = plays.extractfile(play).read().decode("latin-1")
            for speech in re.findall("<SPEECH>(.*?)</SPEECH>", text, re.DOTALL):
                lines = " ".join(re.findall("<LINE>(.*?)</LINE>", speech, re.DOTALL))
                found.append(re.findall(r"\w+", re.sub("<[^>]*>", "", lines).lower()))
    found = list(filter(None, found))
    return [words for i, words in enumerate(found) if i % 10], found[::10]


def with_firth(clock: Clock) -> Figures:
    import firth

    train, test = speeches()
    firth.NNLM(epochs=1).fit(train[:100])  # Import and compile.
    with clock:
        model = firth.NNLM(min_count=MIN_COUNT, threads=THREADS).fit(train)
    return {"Perplexity": f"{model.perplexity(test):.1f}"}


def kneser_ney(clock: Clock) -> Figures:
    """Interpolated, and with the discount that does best on the test text itself."""
    train, test = speeches()
    uses = Counter(word for words in train for word in words)

    def bigrams(documents: list[list[str]]) -> Counter:
        known = ([w if uses[w] >= MIN_COUNT else "<unk>" for w in words] for words in documents)
        return Counter(pair for words in known for pair in pairwise(["</s>", *words, "</s>"]))

    with clock:
        seen = bigrams(train)
        totals = Counter(first for first, _ in seen.elements())
        followers, leaders = (Counter(side) for side in zip(*seen, strict=True))
    held_out = bigrams(test)

    def perplexity(discount: float) -> float:
        total = 0.0
        for (first, second), count in held_out.items():
            spare = discount * followers[first] * leaders[second] / len(seen)
            total += count * math.log(
                (max(seen[first, second] - discount, 0) + spare) / totals[first]
            )
        return math.exp(-total / held_out.total())

    return {"Perplexity": f"{min(map(perplexity, DISCOUNTS)):.1f}"}


TASKS = [
    Task(
        "language-model",
        "The neural language model",
        {
            "Shakespeare": [
                Contender("firth's NNLM", with_firth),
                Contender("Kneser-Ney bigrams", kneser_ney),
            ]
        },
        ratio=None,
    )
]
