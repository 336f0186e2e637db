"""What the analyses' estimates of their jobs share."""

Cost = tuple[float, float]  # MB of memory, and minutes

START_MINUTES = 10  # in every estimate, for a slow node
PYTHON_MB = 1000
