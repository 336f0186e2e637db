"""A simulation's galaxies, its density grid and its observers."""
