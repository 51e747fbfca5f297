"""Fitting a model to each chunk of the data, and running statistics over resamples."""
