"""Compiled loops over columns of numbers. They know no statistics.

To follow a resampling pass, start at `sweeps`. A sweep goes over a chunk's columns once for a batch of resamples. A
screen (`subset_sums`, `byte_products` or `blas_tiles`) first computes rough scores with a known bound on their error.
`exact` then computes in float64 only the scores that could change a resample's record, which `records` keeps.
Columns are screened in tiles of 128, and computed exactly in bundles of 16.
"""
