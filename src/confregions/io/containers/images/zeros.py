"""Whether a zero in an image is a value, or stands for "not measured". docs/brain-reference.md has the rules.

The evidence is how the other values approach zero, and where the zeros lie. The design plays no part in it.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ....arrays import Bools, Floats
from ....data.masking import unmasked
from ....errors import InputError, listed
from ....words import counted
from .maps import Map
from .marks import Marks

_SAMPLED = 2**12  # values of each image
_FULLY_SAMPLED = 512  # of more images than this, each keeps fewer
_HIGH_SHARE = 1 / 4  # a place has ordinary values if this many are above the average. A third to a half usually are
_CHOICES = 'Give `zeros="missing"` if they stand for "not measured", or `zeros="values"` if they are real.'


class Zeros:
    """The zeros that the images have in a region. `note` takes each image's values there, and `missing` decides."""

    def __init__(self, maps: Sequence[Map], region: Bools) -> None:
        self.maps = maps
        self.region = region
        self.found = Marks(len(maps), int(np.count_nonzero(region)))
        self.high = self.found.blank()  # further from zero than the image's other values are on average
        self.others: dict[int, Floats] = {}  # a sample of each image's other values, if it has any
        self.steps = np.zeros(len(maps))  # of which an image's values are multiples; 0 if they are continuous
        self.n_one_step = np.zeros(len(maps), np.intp)  # the values that are one step from zero

    def note(self, i: int, values: Floats) -> None:
        """Several threads may call it, for different images."""
        sizes = np.abs(values)
        self.found[i] = sizes <= self.maps[i].step / 2
        others = np.flatnonzero(sizes > self.maps[i].step / 2)
        if len(others):
            sample = values[others[:: 1 + len(others) // _SAMPLED]]
            thinning = min(len(sample), 1 + len(self.maps) // _FULLY_SAMPLED)
            self.others[i] = sample[i % thinning :: thinning].copy()
            self.high[i] = sizes >= np.mean(np.abs(sample))
            sizes = sizes[others]
            self.steps[i] = sizes.min() if _are_multiples(sample, sizes.min()) else self.maps[i].step
            self.n_one_step[i] = np.count_nonzero(sizes < 1.5 * self.steps[i])

    @property
    def are_rounded(self) -> bool:
        return bool(2 * np.count_nonzero(self.steps) > len(self.others))

    @property
    def are_counts(self) -> bool:
        """Whether ones are so common in all the images that one may well hold nothing larger."""
        shares = [np.mean(values == 1) for values in self.others.values()]
        return bool(shares) and bool(np.median(shares) > 1 / 2)

    def missing(self, choice: str) -> tuple[Marks, str]:
        """The cells that were not measured, and in words what was decided."""
        if not self.found.count:
            return self.found, ""
        if choice == "auto" and not self.others:
            raise InputError(f"Every image is zero at every {self.maps[0].noun} of the mask. Check the mask.")
        if choice == "auto":
            missing, reason = self._decide()
            reason += f'; `zeros="{"values" if missing.count else "missing"}"` overrules that'
        else:
            missing = self.found if choice == "missing" else self.found.blank()
            reason = "as was asked"
        kept = self.found.count - missing.count
        taken = [f"{self._where(missing)} taken as missing"] if missing.count else []
        taken += [f"{kept:,} taken as values"] if kept else []
        return missing, f"{' and '.join(taken)}, {reason}"

    def _decide(self) -> tuple[Marks, str]:
        others = np.concatenate([self.others[i] for i in sorted(self.others)])
        sizes = np.sort(np.abs(others))
        empty = self.found.in_all()
        share = (self.found.count - len(self.maps) * np.count_nonzero(empty)) / (len(self.maps) * np.sum(~empty))
        has_signs = _has_both_signs(others)
        is_binary = self.are_rounded and sizes[-1] < 1.5 * self.steps.max()
        # Values that were dense all the way down to zero would leave such a gap about once in 2**20 times.
        has_gap = sizes[0] > 1.5 * self.steps.max() and np.count_nonzero(sizes <= 2 * sizes[0]) > 20
        if is_binary:
            return self.found.blank(), "since the maps are binary"
        if _piles_up(sizes) and (has_gap or not has_signs):
            cut = self._beyond_field_of_view(share)
            if not any((self.found[i] & ~empty & ~cut[i]).any() for i in self.found.images):
                return self.found, "since they begin abruptly, or are in every image"
            if cut.count:
                raise InputError(
                    f"Zeros look like values in these images, but {self._where(cut)} look like the end of a field "
                    f"of view. Set what was not measured to NaN, leave it out with `mask`, or choose for all zeros. "
                    f"{_CHOICES}"
                )
            if not has_gap:
                return self.found.blank(), "since the values run down to zero, as counts and probabilities do"
            is_abrupt = (self._has_high_border(i, zeros) for i, zeros in self._volumes())
            if has_signs or share > 1 / 4 or (self.region.ndim == 3 and not any(is_abrupt)):
                return self.found.blank(), f"since the maps look thresholded at {sizes[0]:.3g}"
        elif share < 1 / 2:
            missing = self._beyond_rounding(has_signs) if self.are_rounded else self.found
            # Zeros of a positive quantity that are strewn over most of the map may well be real.
            if has_signs or np.mean(missing.in_any()[~empty]) <= 3 / 4:
                if missing is self.found:
                    return missing, "since values like the others are hardly ever exactly zero"
                return missing, "since rounding explains scattered zeros, and not patches"
        partial = self.found.blank()
        for i in self.found.images:
            partial[i] = self.found[i] & ~empty
        raise InputError(f"The images have zeros whose meaning is not clear: {self._where(partial)}. {_CHOICES}")

    def _beyond_rounding(self, has_signs: bool) -> Marks:
        """Patches of zeros; then also those at the edge, and then all, until rounding explains the rest."""
        from scipy import ndimage

        # Rounding gives zero about as often as the next value. The rest is three standard deviations.
        n_one_step = self.n_one_step.sum()
        most = n_one_step / (1 + has_signs) + 3 * np.sqrt(n_one_step + 1)
        missing = self.found.blank()
        for find in (_patches, lambda zeros: ~ndimage.binary_fill_holes(np.squeeze(self.region & ~zeros))):
            for i, zeros in self._volumes():
                missing[i] |= find(zeros).reshape(zeros.shape)[self.region]
            if sum(np.count_nonzero(self.found[i] & ~missing[i]) for i in self.found.images) <= most:
                return missing
        return self.found

    def _beyond_field_of_view(self, share: float) -> Marks:
        """Empty slices, and patches that chance can't explain and that lie beside ordinary values.

        Real zeros are scattered, or lie among low values, or are most of the map. `share` is how common zeros are.
        """
        cut = self._in_empty_slices() if share < 1 / 2 else self.found.blank()
        for i, zeros in self._volumes() if 3 * len(self.maps) * self.found.size * share**9 < 0.01 else ():
            patches = _patches(zeros)
            cut[i] |= patches[self.region] & self._has_high_border(i, patches)
        return cut

    def _has_high_border(self, i: int, zeros: Bools) -> bool:
        from scipy import ndimage

        beside = self.high[i][ndimage.binary_dilation(zeros)[self.region] & ~self.found[i]]
        return bool(beside.sum() > _HIGH_SHARE * len(beside))

    def _volumes(self) -> Iterator[tuple[int, Bools]]:
        """The zeros of each volume that has any, on its grid."""
        for i in self.found.images if self.region.ndim == 3 else ():
            yield i, unmasked(self.found[i], self.region)

    def _in_empty_slices(self) -> Marks:
        """Where an image has nothing in a large slice that other images fill, as when its field of view ends."""
        cut = self.found.blank()
        for slices in np.nonzero(self.region) if self.region.ndim == 3 else ():
            sizes = np.bincount(slices)
            is_filled = np.mean([np.bincount(slices, high) > _HIGH_SHARE * sizes for high in self.high], axis=0) > 1 / 4
            is_telling = is_filled & (sizes >= max(9, sizes.max() / 4))
            for i in self.found.images:
                cut[i] |= (is_telling & (np.bincount(slices, self.found[i]) == sizes))[slices]
        return cut

    def _where(self, cells: Marks) -> str:
        images = [str(self.maps[i]) for i in cells.images]
        places = counted(int(np.count_nonzero(cells.in_any())), self.maps[0].noun)
        return f"{cells.count:,} at {places} of {counted(len(images), 'image')} ({listed(images, 2)})"


def _patches(zeros: Bools) -> Bools:
    """The zeros that belong to a square of 3 × 3 of them."""
    from scipy import ndimage

    squares = (np.ones(np.roll([3, 3, 1], axis)) for axis in range(3))
    return np.asarray(np.any([ndimage.binary_opening(zeros, square) for square in squares], axis=0))


def _are_multiples(values: Floats, step: float) -> bool:
    return bool(np.abs(values).max() < 1e5 * step and np.abs(values / step - np.round(values / step)).max() < 0.02)


def _has_both_signs(values: Floats) -> bool:
    """The specks below zero that interpolation leaves in positive maps don't count."""
    fewer, more = sorted((values[values > 0], -values[values < 0]), key=len)
    return bool(len(fewer) and np.median(fewer) > 0.02 * np.mean(more))


def _piles_up(sizes: Floats) -> bool:
    """Whether sorted values are dense right down to the least, as at a floor or a threshold, and don't thin out.

    The lowest hundredth then spans about as much as the next, and likewise the lowest tenth. A Gaussian's lowest tenth
    spans five times as much.
    """

    def is_dense(count: int, allowance: float) -> bool:
        count = min(max(count, 100), len(sizes) // 4)
        return bool(sizes[count] - sizes[0] <= allowance * (sizes[2 * count] - sizes[count]))

    return is_dense(len(sizes) // 100, 1.6) and is_dense(len(sizes) // 10, 3)
