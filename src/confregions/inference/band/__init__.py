"""Intervals that hold for all coordinates at once."""
