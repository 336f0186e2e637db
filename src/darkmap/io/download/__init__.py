"""Fetching public simulations and catalogues."""
