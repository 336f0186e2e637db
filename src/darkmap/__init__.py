"""Maps of the dark matter around the Milky Way, from simulations and galaxy catalogues."""

__version__ = "0.2.0"
