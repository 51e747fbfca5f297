"""`Study`: data that are read and fitted once, and the questions that can be put to them."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict, Unpack, cast
from weakref import WeakKeyDictionary

from numpy.typing import ArrayLike

from ..arguments import Rng, one_of, probability, seed_of
from ..designs.model import Design
from ..engine.ols import NanPolicy, OLSFit
from ..engine.run import Job, run
from ..errors import InputError, listed
from ..resampling.weights import Scheme
from ..sides import Alternative
from ..statistics.custom import UserStatistic
from .analysis import Analysis
from .ball.thresholds import Threshold
from .band.joint import plan_band
from .band.result import ConfidenceBand
from .clusters.plan import ClusterPlan
from .clusters.result import ClusterTest
from .combined.questions import RULES, by_term, combined_plans, conjunctions
from .discoveries.plan import DiscoveryPlan
from .discoveries.result import DiscoveryBounds
from .effect_size.plan import EffectSizePlan
from .effect_size.result import EffectSizeBand
from .family import Family
from .matrices import as_matrices
from .members import as_family, members_of, of_regions
from .plan import Answer, Inputs, Member, Plan
from .tests.plan import TestsPlan
from .tests.result import MultipleTests
from .transform import Transform


class Shared(TypedDict, total=False):
    """The options of a study that one question may set anew."""

    alternative: Alternative
    moderate: bool
    n_resamples: int
    rng: Rng


class Study:
    """Data and a design, read and fitted once, for any number of questions.

    Each method gives the result of the function of the same purpose, with the same seed. Each also takes
    `alternative`, `moderate`, `n_resamples` and `rng`, in place of the study's own. Arrays are not copied, so don't
    change them while the study is in use.

    Parameters
    ----------
    data, design, alternative, moderate, mask, mesh, atlas, atlas_names
        As for `confidence_band`.
    zeros, transform, variances, n_resamples, rng, nan_policy, workers
        Likewise.

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> y = np.random.default_rng(0).normal(size=(20, 100))
    >>> y[:, 40:50] += 2
    >>> study = cr.Study(y, rng=0)
    >>> int(study.band().above(0).sum()), study.clusters(method="mass").n_significant
    (10, 1)
    """

    def __init__(
        self,
        data: Any,
        design: Design | Mapping[str, Design] | None = None,
        *,
        alternative: Alternative = "two-sided",
        moderate: bool = True,
        mask: Any = None,
        mesh: Any = None,
        atlas: Any = None,
        atlas_names: Any = None,
        zeros: str = "auto",
        transform: Transform | None = None,
        variances: Any = None,
        n_resamples: int = 9999,
        rng: Rng = None,
        nan_policy: NanPolicy = "propagate",
        workers: int | None = None,
    ) -> None:
        seed = seed_of(rng)
        reading = {"mask": mask, "mesh": mesh, "zeros": zeros, "transform": transform, "nan_policy": nan_policy}
        reading |= {"atlas": atlas, "atlas_names": atlas_names, "variances": variances}
        self._members = [
            replace(inputs, alternative=alternative, moderate=moderate, n_resamples=n_resamples, seed=seed)
            for inputs in members_of(data, design, workers, reading)
        ]
        # A job that outlives its plan, as the guard's does, is run only once.
        self._resampled: WeakKeyDictionary[Job, Any] = WeakKeyDictionary()

    def __repr__(self) -> str:
        first = self._members[0]
        if self.is_family:
            subject = listed([inputs.member.name for inputs in self._members])
        else:
            subject = f"the {first.model.effect} at {first.dataset.space.size:,} coordinates"
        return f"Study of {subject}, from {first.model.description}"

    @property
    def is_family(self) -> bool:
        """Whether it has parts or a list of terms, so that each method gives a `Family`."""
        return bool(self._members[0].member.keys)

    def band(self, confidence_level: float = 0.95, **shared: Unpack[Shared]) -> ConfidenceBand:
        """Intervals that all hold at once. See `confidence_band`."""
        return self.ask(lambda inputs: plan_band(inputs, confidence_level), **shared)

    def regions(self, confidence_level: float = 0.95, **shared: Unpack[Shared]) -> ConfidenceBand:
        """Intervals for the effect's mean in each region of the study's `atlas`, which all hold at once.

        A region's mean is over its coordinates inside the mask that all samples have; `to_frame` gives their number
        as `size`. Regions that have none are left out.
        """
        study = copy.copy(self)
        study._members = [of_regions(inputs) for inputs in self._members]
        return study.band(confidence_level, **shared)

    def tests(
        self,
        *,
        null: ArrayLike = 0.0,
        alpha: float = 0.05,
        method: str | Threshold = "step-down",
        statistic: UserStatistic | None = None,
        combine: str | None = None,
        sigma: ArrayLike | None = None,
        bounds: tuple[ArrayLike, ArrayLike] | None = None,
        weights: str | Scheme = "rademacher",
        **shared: Unpack[Shared],
    ) -> MultipleTests:
        """A test at every coordinate, at a family-wise error rate. See `multiple_test`."""
        level = probability(alpha, "alpha")
        options = statistic, sigma, bounds, weights
        return self.ask(lambda inputs: TestsPlan(inputs, null, level, method, *options), combine, **shared)

    def analyze(
        self,
        *,
        confidence_level: float = 0.95,
        null: ArrayLike = 0.0,
        alpha: float | None = None,
        method: str = "step-down",
        **shared: Unpack[Shared],
    ) -> Analysis:
        """`band` and `tests`, from one pass over the data. See `analyze`."""
        level = 1 - probability(confidence_level, "confidence_level") if alpha is None else probability(alpha, "alpha")
        answers = self.ask_all(
            lambda inputs: (plan_band(inputs, confidence_level), TestsPlan(inputs, null, level, method)), **shared
        )
        return self.joined({member: Analysis(*map(as_matrices, both)) for member, both in answers.items()})

    def clusters(
        self,
        *,
        method: str = "tfce",
        threshold: float | None = None,
        statistic: UserStatistic | None = None,
        combine: str | None = None,
        connectivity: int = 1,
        adjacency: Any = None,
        min_neighbours: int = 0,
        extent_power: float = 0.5,
        height_power: float = 2,
        null: ArrayLike = 0.0,
        alpha: float = 0.05,
        **shared: Unpack[Shared],
    ) -> ClusterTest:
        """Clusters of neighbouring coordinates that hold an effect. See `cluster_test`."""
        level = probability(alpha, "alpha")
        powers = extent_power, height_power
        settings = connectivity, adjacency, powers, min_neighbours
        return self.ask(
            lambda inputs: ClusterPlan(inputs, null, level, method, threshold, statistic, *settings), combine, **shared
        )

    def discoveries(
        self,
        confidence_level: float = 0.95,
        *,
        template: str = "elbow",
        k_max: int | None = None,
        null: ArrayLike = 0.0,
        **shared: Unpack[Shared],
    ) -> DiscoveryBounds:
        """Lower bounds on the number of real effects in every set. See `discovery_bounds`."""
        return self.ask(lambda inputs: DiscoveryPlan(inputs, null, confidence_level, template, k_max), **shared)

    def effect_size(self, confidence_level: float = 0.95, **shared: Unpack[Shared]) -> EffectSizeBand:
        """Cohen's d, with intervals that all hold at once. See `effect_size_band`."""
        return self.ask(lambda inputs: EffectSizePlan(inputs, confidence_level), **shared)

    def ask(
        self, plan_of: Callable[[Inputs], Plan[Answer]], combine: str | None = None, **shared: Unpack[Shared]
    ) -> Answer:
        """The answer to a plan. Where the study `is_family`, it is a `Family` of such answers."""
        answers = self.ask_all(lambda inputs: [plan_of(inputs)], combine, **shared)
        return self.joined({member: cast(Answer, as_matrices(answer)) for member, (answer,) in answers.items()})

    def ask_all(
        self, plans_of: Callable[[Inputs], Sequence[Plan[Any]]], combine: str | None = None, **shared: Unpack[Shared]
    ) -> dict[Member, tuple[Any, ...]]:
        """Each member's answers to several plans, whose jobs share one pass over its data."""
        members = self.members(**shared)
        if combine is None:
            return self._answers({inputs: plans_of(inputs) for inputs in members})
        one_of(combine, "combine", RULES)
        terms = by_term(members)
        if combine == "all":
            answers = self._answers({inputs: plans_of(inputs) for inputs in members})
            return {member: conjunctions(answers, parts) for member, parts in terms.items()}
        plans = [
            combined_plans([plans_of(inputs)[0] for inputs in parts], member, combine)
            for member, parts in terms.items()
        ]
        answers = self._answers({inputs: [plan] for inputs, plan in plans})
        for member, (result,) in answers.items():
            if combine == "hotelling" and isinstance(result, MultipleTests):
                bands: Any = self.band(1 - result.alpha, **shared)
                answers[member] = (replace(result, components=bands[member.term] if member.term else bands),)
        return answers

    def _answers(self, questions: Mapping[Inputs, Sequence[Plan[Any]]]) -> dict[Member, tuple[Any, ...]]:
        members = list(questions)
        each = list(questions.values())
        for inputs, plans in zip(members, each, strict=True):
            self._run(inputs, plans)
        if len(members) == 1:
            return {members[0].member: tuple(plan.answer(self._resampled) for plan in each[0])}
        answers = [plans[0].answers(plans, self._resampled) for plans in zip(*each, strict=True)]
        return dict(zip((inputs.member for inputs in members), zip(*answers, strict=True), strict=True))

    def joined(self, answers: Mapping[Member, Answer]) -> Answer:
        """The only answer, or else the family of all."""
        member, answer = next(iter(answers.items()))
        return cast(Answer, Family(answers)) if member.keys else answer

    def members(self, **shared: Unpack[Shared]) -> list[Inputs]:
        """What plans are made from: one for each part and term."""
        changes: dict[str, Any] = dict(shared)
        if unknown := sorted(changes.keys() - Shared.__optional_keys__):
            raise TypeError(f"This method has no option {unknown[0]!r}. Those about the data go to `Study` itself.")
        if "rng" in changes:
            changes["seed"] = seed_of(changes.pop("rng"))
        return as_family([replace(inputs, **changes) for inputs in self._members])

    def inputs(self, **shared: Unpack[Shared]) -> Inputs:
        """The same for a method that takes only one data set and one term."""
        first, *others = self.members(**shared)
        if others:
            raise InputError("This takes one data set and one term, not a family. Ask about each on its own.")
        return first

    def answer(self, plan: Plan[Answer]) -> Answer:
        """To a plan that was made from `inputs`."""
        self._run(self.inputs(), [plan])
        return plan.answer(self._resampled)

    def _run(self, inputs: Inputs, plans: Sequence[Plan[Any]]) -> None:
        by_fit: dict[OLSFit, list[Job]] = {}
        for plan in plans:
            if jobs := [job for job in plan.jobs() if job not in self._resampled]:
                by_fit.setdefault(plan.fit_for_jobs(inputs), []).extend(jobs)
        for fit, jobs in by_fit.items():
            self._resampled.update(run(fit.dataset, fit.model, jobs))
