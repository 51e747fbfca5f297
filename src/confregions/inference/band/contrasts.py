"""Computing a `JointBand`."""

import math
from fractions import Fraction
from typing import Any

from ...arguments import whole_number
from ...data.dataset import Dataset
from ...designs.model import Model
from ...designs.units import Units
from ...engine.ols import NanPolicy, fit_model
from ...engine.run import run
from ...limits import MAX_RESAMPLES, require_memory
from ...resampling.resamples import Resamples
from ...sides import Side
from .inversion import require_reachable
from .joint import JointBand
from .plan import BandPlan

_BYTES_PER_INTERVAL = 120
_BEYOND = 10  # resamples beyond a contrast's critical value, at least


class JointPlan:
    """Making one refuses a level that some contrast can't reach, before any data are read."""

    def __init__(
        self, dataset: Dataset, model: Model, alpha: Fraction, side: Side, n_resamples: int, seed: int
    ) -> None:
        count = len(model.contrasts)
        require_memory(
            count * (_BYTES_PER_INTERVAL * dataset.space.size + 40 * model.basis.size),
            f"A band for {count:,} contrasts",
            "Name two labels with `contrast`.",
        )
        self.dataset = dataset
        self.effect = model.effect
        self.alpha = alpha
        self.side = side
        self.models = {name: make() for name, make in model.contrasts.items()}
        self.seed = seed
        self.n_resamples = max(
            whole_number(n_resamples, "n_resamples"), min(MAX_RESAMPLES, math.ceil(_BEYOND * count / alpha))
        )
        for own in self.models.values():
            resamples = Resamples.of(own.for_band.scheme.for_side(side), self.n_resamples, seed)
            require_reachable(own.for_band, resamples, alpha, count)

    def band(self, nan_policy: NanPolicy, moderate: bool) -> JointBand:
        bands = {}
        firsts: dict[Units, tuple[BandPlan, Any]] = {}
        for name, model in self.models.items():
            fit = fit_model(self.dataset, model, nan_policy)
            # Rotations can't tell one direction from another, so contrasts with the same residuals share their test.
            shares = model.for_band.scheme.is_spherical and not fit.model.skips_rows
            first, inverted = firsts.get(model.units, (None, None)) if shares else (None, None)
            plan = BandPlan(fit, self.side, self.n_resamples, self.seed, moderate, first)
            known = {plan.exact: inverted} if first and plan.exact else {}
            resampled = run(self.dataset, fit.model, [job for job in plan.jobs if job not in known]) | known
            if shares and plan.exact:
                firsts.setdefault(model.units, (plan, resampled[plan.exact]))
            bands[name] = plan.band(resampled, self.alpha / len(self.models))
        return JointBand.joining(self.effect, bands, self.alpha)
