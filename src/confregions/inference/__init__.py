"""The methods for many samples, and the `Study` that runs them on one fit."""
