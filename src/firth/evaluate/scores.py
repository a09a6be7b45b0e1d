"""One model's result on one benchmark, as plain data."""

from dataclasses import asdict, dataclass, field
from typing import Any

from firth.evaluate.statistics import Interval

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Difference:
    """A figure less another on the same items, with its 95% interval and the paired test's p."""

    gain: float
    interval: Interval
    p: float

    @property
    def significant(self) -> bool:
        """Whether p is under 0.05."""
        return self.p < SIGNIFICANCE


@dataclass(frozen=True)
class Score:
    """One model's result on one benchmark. A figure is None if too few items are covered."""

    kind: str
    items: int
    covered: int
    scored: int
    """The items behind the main figure. In a comparison, those that all the models cover."""
    figures: dict[str, float | None]
    """The main figure comes first."""
    intervals: dict[str, Interval] = field(default_factory=dict)
    """The 95% bootstrap interval of each figure that has a value."""
    chance: dict[str, float] = field(default_factory=dict)
    """What vectors that know nothing would score."""
    versus_shuffled: dict[str, Difference] = field(default_factory=dict)
    """The gain over the same vectors given to the wrong words, where that is what chance means."""
    versus_first: dict[str, Difference] = field(default_factory=dict)
    """In a comparison, the gain over the first model."""
    sections: dict[str, "Score"] = field(default_factory=dict)

    @property
    def coverage(self) -> float:
        """The share of the items whose words the model has."""
        return self.covered / self.items if self.items else 0.0

    def __getitem__(self, figure: str) -> float | None:
        return self.figures[figure]

    def to_dict(self) -> dict[str, Any]:
        """The same as JSON's types."""
        counts = {"items": self.items, "covered": self.covered, "coverage": self.coverage}
        details = {
            "intervals": self.intervals,
            "chance": self.chance,
            "versus_shuffled": {name: asdict(gap) for name, gap in self.versus_shuffled.items()},
            "versus_first": {name: asdict(gap) for name, gap in self.versus_first.items()},
            "sections": {name: score.to_dict() for name, score in self.sections.items()},
        }
        present = {name: value for name, value in details.items() if value}
        return {"kind": self.kind, **self.figures, **counts, "scored": self.scored, **present}
