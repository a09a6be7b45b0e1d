"""The scores of one model or of several on a suite of benchmarks."""

from dataclasses import dataclass
from typing import Any

from firth.evaluate.report import page, table
from firth.evaluate.scores import Score


class BenchmarkScores(dict[str, Score]):
    """One model's results by benchmark, which a notebook shows as a table."""

    def _repr_html_(self) -> str:
        return Comparison({"Score": self})._repr_html_()


@dataclass(frozen=True)
class Comparison:
    """Several models on the same benchmarks: `scores[model][benchmark]`."""

    scores: dict[str, dict[str, Score]]

    @property
    def models(self) -> list[str]:
        """Their names, in the order in which they were given."""
        return list(self.scores)

    def by_benchmark(self, sections: bool = False) -> dict[str, list[Score]]:
        """Each benchmark's scores in the order of the models, and perhaps its sections' too."""
        results = {}
        for name in next(iter(self.scores.values())):
            results[name] = scores = [of_model[name] for of_model in self.scores.values()]
            for section in scores[0].sections if sections else ():
                results[f"{name}: {section}"] = [score.sections[section] for score in scores]
        return results

    def to_dict(self) -> dict[str, Any]:
        """The scores as JSON's types, by model and then by benchmark."""
        return {
            model: {name: score.to_dict() for name, score in scores.items()}
            for model, scores in self.scores.items()
        }

    def to_html(self, sections: bool = False) -> str:
        """A page that needs no other file."""
        return page(self.models, self.by_benchmark(sections))

    def _repr_html_(self) -> str:
        return table(self.models, self.by_benchmark())
