"""Balls around a mean: the thresholds of Blanchard, Arlot and Roquain, and inversion."""

from . import thresholds as thresholds
