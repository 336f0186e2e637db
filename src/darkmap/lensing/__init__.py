"""Telling models of gravity apart in convergence maps, after Peel et al. (2019)."""
