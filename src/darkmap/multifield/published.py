"""The accuracies that Villaescusa-Navarro et al. (2021) state in their text, for IllustrisTNG."""

from collections.abc import Sequence

# The mean predicted width over the estimate, in per cent.
ACCURACY = {
    "T": {"Omega_m": 3.5, "sigma_8": 5.3},
    "Mcdm": {"Omega_m": 2.9},
    "Z": {"Omega_m": 8.8},
    "MgFe": {"Omega_m": 11.4, "sigma_8": 5.1},
    "Nbody": {"Omega_m": 3.0, "sigma_8": 2.0},
}


def published_accuracy(fields: Sequence[str], *, nbody: bool) -> dict[str, float]:
    """Return the paper's values for a model of these fields, where it gives any."""
    return ACCURACY.get("Nbody" if nbody and list(fields) == ["Mtot"] else "+".join(fields), {})
