"""From what a study is given to its members: each part of the data, with each design."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..arguments import whole_number
from ..data.dataset import Dataset
from ..data.network import as_networks
from ..data.regions import region_means
from ..data.sums import row_sums
from ..designs.model import Design, Model
from ..designs.one_sample import model_of
from ..engine.groups import group_measures
from ..engine.ols import NanPolicy, fit_model
from ..engine.tables import table_measures
from ..errors import InputError
from ..io.containers import dataset_of
from ..io.containers.frames import from_frames
from ..io.parts import Parts, for_part, in_order_of
from ..io.variances import variances_for
from ..statistics.classical import classical_measures
from .plan import Inputs, Member
from .transform import transformed
from .weighting import Weighting


def members_of(data: Any, design: Any, workers: int | None, reading: Mapping[str, Any]) -> list[Inputs]:
    """`reading` has the options about the data, such as `mask` and `transform`. Each may be a dict by part."""
    given: Mapping[Any, Any] = data if isinstance(data, Parts) else {None: data}
    designs = _designs_of(design)
    if reading["atlas"] is None and reading["atlas_names"] is not None:
        raise InputError("`atlas_names` names the regions of an atlas. Give that as `atlas`.")
    names = tuple(name for name in given if name is not None)
    options = {part: {key: for_part(value, part, names) for key, value in reading.items()} for part in given}
    leader, *others = (_Part(part, given[part], workers, options[part]) for part in given)
    members = []
    for term, own_design in designs.items():
        member = Member(None, term, names, len(given) * len(designs))
        first, variances, wide_design = leader.read(own_design)
        model = model_of(wide_design, first)
        members.append(leader.inputs(first, variances, model, member))
        for part in others:
            dataset, variances, _ = part.read(own_design)
            pair = leader.name, part.name
            if variances is not None:  # they follow their part's samples
                variances = in_order_of(first, Dataset.of(variances, workers, dataset.row_names), pair).values
            members.append(part.inputs(part.in_order_of(first, dataset, pair), variances, model, member))
    return members


class _Part:
    """One data set, with its own options. What several designs have in common is read, ordered and summed once."""

    def __init__(self, name: Any, data: Any, workers: int | None, options: Mapping[str, Any]) -> None:
        self.name = name
        self.data = data
        self.workers = workers
        self.options = options
        self.nan_policy: NanPolicy = options["nan_policy"] or "propagate"
        self.in_order_of = functools.cache(in_order_of)
        self._row_sums = functools.cache(row_sums)

    def read(self, design: Any) -> tuple[Dataset, Any, Any]:
        """The data, their variances, and the design for their rows. A long table is made wide by the design."""
        wide, wide_design = from_frames(self.data, design, self.workers)
        dataset = self._as_given if wide is self.data else self._dataset_of(wide)
        variances = self.options["variances"]
        if variances is not None:
            variances = variances_for(dataset, from_frames(variances, design, self.workers)[0])
        return dataset, variances, wide_design

    @functools.cached_property
    def _as_given(self) -> Dataset:
        return self._dataset_of(self.data)

    def _dataset_of(self, data: Any) -> Dataset:
        own = self.options
        zeros = own["zeros"] or "auto"
        dataset = as_networks(dataset_of(data, self.workers, own["mask"], own["mesh"], self.nan_policy, zeros))
        if own["atlas"] is None:
            return dataset
        from ..io.atlases.read import with_atlas

        return with_atlas(dataset, own["atlas"], own["atlas_names"])

    def inputs(self, dataset: Dataset, variances: Any, model: Model, member: Member) -> Inputs:
        transform: Any = self.options["transform"] or ("log2" if dataset.holds_intensities else None)
        nan_policy = self.nan_policy
        if transform == "log2" and nan_policy == "propagate":
            nan_policy = "omit"  # nearly every protein lacks some sample
        dataset, model = transformed(dataset, model, transform, self._row_sums)
        if member.family_size > 1:
            fact = f"{member.family_size} analyses share the error rate"
            model = replace(model, facts=model.facts | {"Family": fact})
        measures = [*classical_measures(model), *table_measures(dataset, model), *group_measures(dataset, model)]
        fitted = functools.cache(lambda: fit_model(dataset, model, nan_policy, measures))
        weighting = None if variances is None else Weighting(dataset, model, nan_policy, variances)
        return Inputs(dataset, model, nan_policy, fitted, member._replace(part=self.name), weighting=weighting)


def _designs_of(design: Any) -> Mapping[Any, Any]:
    if isinstance(design, Mapping) and design and all(isinstance(each, Design) for each in design.values()):
        several = [name for name, each in design.items() if each.members()]
        if several:
            raise InputError(f"The design {several[0]!r} has a list of terms. In a dict, give each its own entry.")
        return {str(name): each for name, each in design.items()}
    return (design.members() if isinstance(design, Design) else None) or {None: design}


def of_regions(inputs: Inputs) -> Inputs:
    """The same member, with the means of its atlas's regions as the data."""
    model = inputs.model
    means = region_means(inputs.dataset, model.units.rows_used)
    fitted = functools.cache(lambda: fit_model(means, model, inputs.nan_policy, classical_measures(model)))
    return replace(inputs, dataset=means, fitted=fitted, weighting=None)  # a mean's variance is not known


def as_family(members: list[Inputs]) -> list[Inputs]:
    """Tell the members whether they can take their maxima together. An F test among t tests has no direction."""
    if len(members) == 1:
        return members
    models = [inputs.model for inputs in members]
    n_resamples = whole_number(members[0].n_resamples, "n_resamples")
    for_tests = _share_resamples(models, n_resamples)
    for_bands = _share_resamples([model.for_band for model in models], n_resamples)
    has_t = any(model.rank == 1 for model in models)
    return [
        replace(
            inputs,
            alternative="two-sided" if has_t and inputs.model.rank > 1 else inputs.alternative,
            tests_share_resamples=for_tests,
            bands_share_resamples=for_bands,
        )
        for inputs in members
    ]


def _share_resamples(models: Sequence[Model], n_resamples: int) -> bool:
    """Whether each resample does the same to the same subjects in all the models, given one seed."""
    first = models[0]
    subjects = list(first.units.names[: first.n_samples])
    for model in models[1:]:
        if model.scheme is first.scheme:
            continue
        action = model.scheme.action(n_resamples)
        if action is None or action != first.scheme.action(n_resamples):
            return False
        if list(model.units.names[: model.n_samples]) != subjects:
            return False
    return True
