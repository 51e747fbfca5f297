"""Intervals for the means of one noisy signal over windows of all lengths, and what they prove."""
