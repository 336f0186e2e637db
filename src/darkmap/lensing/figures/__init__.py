"""The figures of the lensing analysis, each drawn from saved data."""
