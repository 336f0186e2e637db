"""The figures of the multifield analysis."""
