"""A user's statistic: a function as in SciPy's `permutation_test` and MNE's cluster tests, or a `Statistic`."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from ..arrays import Array, Bools, Floats, Ints
from ..designs.model import Model
from ..engine.chunk_fit import ChunkFit
from ..engine.ols import OLSFit
from ..engine.statistic import Statistic
from ..errors import InputError
from ..sides import Side

UserStatistic: TypeAlias = Callable[..., Any] | Statistic[Any]

_CELLS_AT_ONCE = 2**18  # of the resampled data that one call gets


@dataclass(frozen=True, eq=False)
class CustomStatistic(Statistic[Any]):
    """Gives a side to the user's signed scores. A score that is not a number counts as zero."""

    side: Side
    signed_scores: Statistic[Any]
    name: str

    @classmethod
    def of(cls, statistic: UserStatistic, model: Model, null: Floats, side: Side) -> CustomStatistic:
        if isinstance(statistic, cls):
            return statistic
        if isinstance(statistic, Statistic):
            if null.any():
                raise InputError("A `Statistic` holds its own null value. Leave out `null`.")
            return cls(side, statistic, type(statistic).__name__)
        if not callable(statistic):
            raise InputError(f"`statistic` must be a function such as `f(x, axis)`, not {type(statistic).__name__}.")
        name = getattr(statistic, "__name__", "")
        function = _Function.of(statistic, model, null, side.is_two)
        return cls(side, function, name if name.isidentifier() else "a custom statistic")

    def part(self, columns: slice | Ints) -> Self:
        return replace(self, signed_scores=self.signed_scores.part(columns))

    def prepare(self, fit: ChunkFit) -> Any:
        return self.signed_scores.prepare(fit)

    def values(self, state: Any, weights: Array) -> Floats:
        return self._oriented(self.signed_scores.values(state, weights))

    def of_data(self, fit: OLSFit) -> Floats:
        """With their signs, as the user's statistic gives them."""
        scores = fit.derived(self, lambda: self.signed_scores.of_data(fit))
        return np.where(fit.present, scores, np.nan)

    def t_values(self, scores: Floats, model: Model) -> Floats:
        return self.signed_scores.t_values(scores, model)

    def observed(self, fit: OLSFit) -> Floats:
        scores = self._oriented(self.of_data(fit))
        # Sums in another order differ by rounding. Near zero, the other columns tell how large that is.
        finite = np.where(np.isfinite(scores), np.abs(scores), 0.0)
        allowance = 1e-9 * finite + 1e-12 * np.median(finite[fit.present])
        return np.where(fit.present, scores - allowance, np.nan)

    def _oriented(self, scores: Floats) -> Floats:
        return self.side.extremeness(np.where(np.isnan(scores), 0.0, scores))


class _Samples(NamedTuple):
    """Of the columns that are `present`, with a row for each column. The null value is subtracted."""

    values: list[Floats]  # two for the sides of pairs, and else one
    present: Bools


@dataclass(frozen=True, eq=False)
class _Function(Statistic[_Samples]):
    function: Callable[..., Any]
    model: Model
    null: Floats
    takes_axis: bool
    takes_both_sides: bool  # of pairs, and not their differences
    two_sided: bool
    per_column = ("null",)

    @classmethod
    def of(cls, function: Callable[..., Any], model: Model, null: Floats, two_sided: bool) -> _Function:
        if not model.scheme.flips_rows and model.scheme.relabelling() is None:
            raise InputError(
                "A function as `statistic` is for one sample, `Paired` and `TwoSample`, without `gaussian=True`: other "
                "resamples don't give samples to call it with. Leave out `statistic`."
            )
        parameters = inspect.signature(function).parameters
        positional = [
            parameter
            for name, parameter in parameters.items()
            if name != "axis" and parameter.default is parameter.empty and parameter.kind < parameter.KEYWORD_ONLY
        ]
        takes_many = any(parameter.kind == parameter.VAR_POSITIONAL for parameter in positional)
        takes_both_sides = model.units.are_pairs and (takes_many or len(positional) == 2)
        wanted = 2 if takes_both_sides or model.scheme.relabelling() else 1
        if not takes_many and len(positional) != wanted:
            form = "f(x, y, axis)" if wanted == 2 else "f(x, axis)"
            raise InputError(
                f"With {model.description}, `statistic` is called as `{form}`, but it needs {len(positional)} "
                "positional arguments. Wrap it in a function of that form."
            )
        return cls(function, model, null, "axis" in parameters, takes_both_sides, two_sided)

    def prepare(self, fit: ChunkFit) -> _Samples:
        model = fit.model
        present = ~np.isnan(fit.effects.estimate)
        if self.takes_both_sides:
            first, second = model.units.sides_of_pairs(fit.chunk, model.skips_rows)
            samples = [first - self.null, second]
        else:
            groups = model.scheme.relabelling()
            is_shifted = groups.in_group[:, None] if groups else True
            samples = [model.units.values(fit.chunk, model.skips_rows) - is_shifted * self.null]
        return _Samples([np.ascontiguousarray(sample.T[present]) for sample in samples], present)

    def values(self, state: _Samples, weights: Array) -> Floats:
        scores = np.full((len(weights), len(state.present)), np.nan)
        step = max(1, _CELLS_AT_ONCE // max(1, state.values[0].size))
        for start in range(0, len(weights), step) if state.present.any() else ():
            resampled = self._resampled(state.values, weights[start : start + step])
            scores[start : start + step, state.present] = self._call(resampled)
        return scores

    def of_chunk(self, fit: ChunkFit) -> Floats:
        state = self.prepare(fit)
        scores = np.full(len(state.present), np.nan)
        if state.present.any():
            samples = self._resampled(state.values, fit.model.identity[None])
            observed = self._call(samples)[0]
            self._refuse_dropped_columns(samples, observed)
            self._refuse_mixed_columns(samples, observed)
            self._refuse_uncentred(samples)
            scores[state.present] = observed
        return scores

    def _refuse_dropped_columns(self, samples: list[Floats], observed: Floats) -> None:
        has_missing = np.any([np.isnan(sample[0]).any(axis=1) for sample in samples], axis=0)
        if has_missing.any() and np.isnan(observed[has_missing]).all():
            raise InputError(
                "`statistic` gives NaN where cells are missing. Use a function that skips them, such as "
                '`np.nanmedian`, or leave those coordinates out with `nan_policy="propagate"`.'
            )

    def _refuse_mixed_columns(self, samples: list[Floats], observed: Floats) -> None:
        """The data are seen a chunk at a time, so a function that mixes columns would give arbitrary results."""
        scale = np.abs(observed[np.isfinite(observed)]).max(initial=0)
        for half in (slice(0, None, 2), slice(1, None, 2)) if len(observed) > 1 else ():
            alone = self._call([sample[:, half] for sample in samples])[0]
            if not np.allclose(alone, observed[half], rtol=1e-6, atol=1e-9 * scale, equal_nan=True):
                raise InputError(
                    "`statistic` gives a coordinate another value when other coordinates are left out. It must treat "
                    "each on its own, and draw no random numbers. Work out any shared constant beforehand."
                )

    def _refuse_uncentred(self, samples: list[Floats]) -> None:
        """A statistic such as Mann and Whitney's U falls to zero under a large effect, so it could never find one."""
        first, *others = (np.nan_to_num(sample) for sample in samples)
        centred = first - first.mean(axis=2, keepdims=True) + sum(other.mean(axis=2, keepdims=True) for other in others)
        shift = 4 * np.abs(np.concatenate([centred, *others], axis=2)).max(axis=2, keepdims=True)
        none, above, below = (self._call([centred + sign * shift, *others])[0] for sign in (0, 1, -1))
        usable = (none > 0) & (shift.ravel() > 0)
        falls = [(np.abs(shifted) < none / 2)[usable].all() for shifted in (above, below)]
        if usable.any() and (any(falls) if self.two_sided else all(falls)):
            raise InputError(
                "`statistic` falls towards zero under a large effect, so the test couldn't find one. It must be near "
                "zero where there is no effect. Subtract its mean under the null, as in "
                '`lambda x, y, axis: mannwhitneyu(x, y, axis=axis, method="asymptotic").statistic - n1 * n2 / 2`.'
            )

    def _resampled(self, samples: list[Floats], signs: Array) -> list[Floats]:
        """Each is shaped (resample, column, row)."""
        is_kept = signs[:, None] > 0
        if self.takes_both_sides:
            first, second = samples
            return [np.where(is_kept, first, second), np.where(is_kept, second, first)]
        if self.model.scheme.flips_rows:
            return [samples[0] * signs[:, None]]
        rows = np.argsort(signs < 0, axis=1, kind="stable")
        return np.split(samples[0][:, rows].swapaxes(0, 1), [int(np.count_nonzero(signs[0] > 0))], axis=2)

    def _call(self, samples: list[Floats]) -> Floats:
        """A function with no `axis` gets one resample at a time, with its samples along the first axis as in MNE."""
        shape = samples[0].shape[:2]
        with np.errstate(all="ignore"):
            if self.takes_axis:
                results = [self.function(*samples, axis=-1)]
            else:
                results = [self.function(*(sample[b].T for sample in samples)) for b in range(shape[0])]
        scores = np.array([getattr(result, "statistic", result) for result in results], np.float64)
        if scores.size != shape[0] * shape[1]:
            raise InputError(
                "`statistic` must give one number for each coordinate. Give it an `axis` parameter, and reduce the "
                "samples along that, as in `lambda x, axis: x.mean(axis)`."
            )
        return scores.reshape(shape)
