"""The methods for one noisy vector."""
