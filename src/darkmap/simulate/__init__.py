"""The built-in universe: a particle-mesh N-body run with haloes and galaxies."""
