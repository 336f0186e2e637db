"""Predictions, posterior samples and realizations, and the files of a map."""
