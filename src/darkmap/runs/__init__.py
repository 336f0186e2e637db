"""What keeps a run's results current and safe. The Snakefile imports it, so it needs no numerical library."""
