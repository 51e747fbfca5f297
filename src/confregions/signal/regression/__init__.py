"""Confidence balls for one noisy vector."""

from . import models as models
