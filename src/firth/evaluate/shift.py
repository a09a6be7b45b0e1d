"""Which words changed meaning between periods or groups, beyond what chance does to vectors.

Every run trains each group on resampled documents, rotates the models onto one another and takes
each word's distance (Hamilton et al. 2016; Antoniak and Mimno 2018). As many control runs do the
same after shuffling the documents among the groups (Dubossarsky et al. 2017). A word whose
vector moved is reported if its contexts differ too, which is the keener test.
"""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from firth.arrays import Array
from firth.core.html import html_table
from firth.core.progress import progress_bar
from firth.core.sampling import stream_seed
from firth.core.workers import map_shards, thread_count
from firth.corpus.corpus import Corpus, CorpusLike
from firth.errors import FirthWarning, InputError, check_integer
from firth.evaluate.contexts import context_features, context_spread
from firth.evaluate.periods import Periods
from firth.evaluate.scores import SIGNIFICANCE
from firth.evaluate.statistics import Interval
from firth.models.base import VectorModel
from firth.models.settings.keywords import TrainingKeywords
from firth.models.training import model_for
from firth.vectors import Vectors
from firth.vectors.align import procrustes
from firth.vectors.measures import unit
from firth.vectors.vectors import Neighbours

MIN_WORDS = 20
_ENOUGH_USES = 800_000
"""Of the tested words, in a million words of text, where planted changes were all found."""
_ANCHORS = 5000
_PEERS = 100
"""Words of like frequency, whose variance steadies that of each."""
_PEER_WEIGHT = 4
_SHUFFLES = 20
_LEAST_Z = 2


@dataclass(frozen=True)
class WordShift:
    """How much one word changed, and how sure that is."""

    word: str
    change: float
    """The cosine distance between its vectors in two groups, as a mean over pairs and runs."""
    interval: Interval
    """Where 95% of runs put the change."""
    control: float
    """The change with shuffled groups."""
    z: float
    """How far the change is above the control, in the control's standard deviations."""
    context_z: float
    """The same for the difference between the words that stand around it in each group."""
    q: float
    """The expected share of false discoveries among the words down to this one."""
    counts: dict[Any, int]

    @property
    def significant(self) -> bool:
        """Whether q is at most 0.05."""
        return self.q <= SIGNIFICANCE


@dataclass(frozen=True, eq=False)
class Shift:
    """The result of `meaning_shift`. `shift[word]` is that word's `WordShift`."""

    words: list[WordShift]
    """Every word that is frequent in all groups, the surest change first."""
    vectors: dict[Any, Vectors]
    """Each group's frequent words, averaged over the runs, and all in one space."""

    @property
    def changed(self) -> list[WordShift]:
        """The words that changed beyond chance."""
        return [word for word in self.words if word.significant]

    def neighbours(self, word: str, k: int = 10) -> dict[Any, Neighbours]:
        """The word's k nearest in each group."""
        return {group: vectors.most_similar(word, k) for group, vectors in self.vectors.items()}

    def _repr_html_(self) -> str:
        title = f"{len(self.changed):,} of {len(self.words):,} words changed beyond chance"
        rows = [(top.word, top.change, top.control, top.z, top.q) for top in self.words[:15]]
        return html_table(title, ["word", "change", "control", "z", "q"], rows)

    def __contains__(self, word: str) -> bool:
        """Whether the word was tested."""
        return all(word in vectors for vectors in self.vectors.values())

    def __getitem__(self, word: str) -> WordShift:
        if word not in self:
            raise InputError(f"{word!r} is too rare in some group to be tested: lower min_uses")
        first = next(iter(self.vectors.values()))
        return next(found for found in self.words if found.word == first.words[first.id(word)])


def meaning_shift(
    corpus: Corpus | Mapping[Any, CorpusLike],
    by: str | None = None,
    *,
    runs: int = 5,
    min_uses: int = 30,
    method: str = "skipgram",
    **settings: Unpack[TrainingKeywords],
) -> Shift:
    """Compare the groups that the field `by` divides a corpus into, or corpora given by name.

    A word is tested if every group has `min_uses` of it. Other settings go to the `method`.
    """
    check_integer("runs", runs, 3, 1000)
    check_integer("min_uses", min_uses, 1)
    progress = settings.pop("progress", False)  # One bar serves all the models.
    model = model_for(method, **settings)
    if not isinstance(model, VectorModel):
        raise InputError("the groups need the same settings, so name a method such as skipgram")
    if model.phrases or getattr(model, "checkpoint", None):
        raise InputError("a shift trains many models on one vocabulary: no checkpoint or phrases")
    threads = thread_count(model.threads)
    periods = Periods(_groups(corpus, by), model.min_count, min_uses, threads)
    if len(periods.tested) < MIN_WORDS:
        raise InputError(
            f"only {len(periods.tested)} words have {min_uses} uses in every group: "
            "lower min_uses, leave out small groups or give more text"
        )
    if (uses := periods.counts[:, periods.tested].sum(1).min()) < _ENOUGH_USES:
        warnings.warn(
            f"one group uses the tested words only {uses:,} times; with under {_ENOUGH_USES:,}, "
            "many changes cannot be told from chance",
            FirthWarning,
            stacklevel=2,
        )
    seed, groups = model.seed, len(periods.counts)
    means = np.zeros((groups, len(periods.words), model.dim), np.float32)
    pooled, changes = np.zeros_like(means[0]), np.empty((2, runs, len(periods.tested)))
    with progress_bar("Training", 2 * runs * groups, progress) as advance:
        for is_control, run in np.ndindex(2, runs):
            random = np.random.default_rng([seed, is_control, run])
            members = random.permutation(periods.members) if is_control else periods.members
            total = np.zeros((len(periods.tested), model.dim))
            for group, sample in enumerate(periods.resamples(members, random)):
                model.seed = stream_seed(seed, is_control, run, group)
                space = _in_pooled_order(model.fit_encoded(sample).vectors_, periods)
                reference = total if group else means[0, periods.tested]
                space = _rotated(space, periods.tested, reference)
                total += space[periods.tested]
                if is_control:
                    pooled += space  # These vectors know nothing of the true groups.
                else:
                    means[group] += space / runs
                advance(1)
            # The mean cosine of all pairs of unit vectors follows from the length of their sum.
            changes[is_control, run] = (groups**2 - np.square(total).sum(1)) / (groups**2 - groups)
    spreads = _context_spreads(periods, pooled, seed, threads)
    shifts = _word_shifts(periods, np.maximum(changes, 0), spreads)
    return Shift(shifts, _frequent_vectors(periods, means, min_uses))


def _groups(corpus: Corpus | Mapping[Any, CorpusLike], by: str | None) -> Mapping[Any, CorpusLike]:
    if isinstance(corpus, Mapping):
        return corpus
    if not isinstance(corpus, Corpus):
        raise TypeError("expected a Corpus with a field to group by, or a dict of corpora")
    groups = corpus.groups(by)
    if groups.pop(None, None) is not None:
        warnings.warn("documents with no group are left out", FirthWarning, stacklevel=3)
    return groups


def _in_pooled_order(vectors: Vectors, periods: Periods) -> Array:
    rows = np.zeros((len(periods.words), vectors.dim), np.float32)
    rows[[periods.ids[word] for word in vectors.words]] = vectors.matrix
    return rows


def _rotated(space: Array, tested: Array, reference: Array) -> Array:
    """Centred unit rows, with the frequent tested words turned onto the reference, if any."""
    anchors = space[tested[:_ANCHORS]]
    rotation = procrustes(anchors, reference[:_ANCHORS] if reference.any() else anchors)
    return rotation.of_source(space)


def _context_spreads(periods: Periods, pooled: Array, seed: int, threads: int) -> Array:
    """A row for the true groups, and then one for each shuffle. Cube roots are near normal."""
    features = context_features(pooled, periods.counts.sum(0))

    def spread(shuffle: int) -> Array:
        random = np.random.default_rng([seed, 2, shuffle])
        members = random.permutation(periods.members) if shuffle else periods.members
        return context_spread(periods.documents, members, periods.tested, features)

    roots: Array = np.cbrt(list(map_shards(spread, range(1 + _SHUFFLES), threads)))
    return roots


def _word_shifts(periods: Periods, changes: Array, spreads: Array) -> list[WordShift]:
    from scipy.special import stdtrit

    real, control = changes
    counts = periods.counts[:, periods.tested]
    ranks = np.argsort(np.argsort(counts.min(0)))
    peers = ranks * max(1, len(ranks) // _PEERS) // len(ranks)
    z = _z(np.sqrt(real).mean(0), np.sqrt(control), peers)
    context_z = _z(spreads[0], spreads[1:], peers)
    q = _q(np.where(z >= _LEAST_Z, _p(context_z, spreads[1:], peers), 1))
    margin = stdtrit(len(real) - 1, 0.975) * real.std(0, ddof=1)
    change, usual = real.mean(0), control.mean(0)
    low, high = np.clip([change - margin, change + margin], 0, 2)
    return [
        WordShift(
            periods.words[periods.tested[i]],
            float(change[i]),
            (float(low[i]), float(high[i])),
            float(usual[i]),
            float(z[i]),
            float(context_z[i]),
            float(q[i]),
            dict(zip(periods.names, counts[:, i].tolist(), strict=True)),
        )
        for i in np.lexsort((-context_z, q))
    ]


def _frequent_vectors(periods: Periods, means: Array, min_uses: int) -> dict[Any, Vectors]:
    vectors = {}
    for name, uses, rows in zip(periods.names, periods.counts, means, strict=True):
        ids = np.argsort(-uses, kind="stable")[: np.count_nonzero(uses >= min_uses)]
        known = [periods.words[i] for i in ids]
        vectors[name] = Vectors(known, unit(rows[ids]), counts=uses[ids], rule=periods.rule)
    return vectors


def _p(z: Array, control: Array, peers: Array) -> Array:
    """Controls, each scored against the others, show how often chance gives such a z."""
    from scipy.special import ndtr

    null = np.sort(
        [_z(run, np.delete(control, i, 0), peers) for i, run in enumerate(control)], None
    )
    # The controls cannot show how rare a z beyond all of theirs is, so the normal tail is a floor.
    p: Array = np.maximum(1 - np.searchsorted(null, z) / len(null), ndtr(-z))
    return p


def _q(p: Array) -> Array:
    """By the rule of Benjamini and Hochberg (1995)."""
    falling, q = np.argsort(-p), np.empty(len(p))
    q[falling] = np.minimum.accumulate(p[falling] * len(p) / np.arange(len(p), 0, -1))
    return q


def _z(observed: Array, control: Array, peers: Array) -> Array:
    runs, own = len(control), control.var(0, ddof=1)
    typical = (np.bincount(peers, own) / np.bincount(peers))[peers]
    variance = ((runs - 1) * own + _PEER_WEIGHT * typical) / (runs - 1 + _PEER_WEIGHT)
    z: Array = (observed - control.mean(0)) / np.sqrt(variance * (1 + 1 / runs) + 1e-12)
    return z
