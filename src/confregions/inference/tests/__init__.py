"""Tests of all coordinates, with the family-wise error rate controlled."""
