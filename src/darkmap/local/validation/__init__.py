"""Test scores, baselines, null tests, cross-validation and systematics."""
