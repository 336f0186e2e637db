"""The numbers that release 0.1 had in its code, and the migration of its cards."""

import json
from pathlib import Path
from typing import Any

from darkmap.local.statistics.guard import CHECKS
from darkmap.local.statistics.intervals import without_velocities
from darkmap.settings import Settings, merge

NUMBERS = Path(__file__).with_name("numbers.json")  # which must never change


class NoiseTuning(Settings):
    """The random inputs of the sampler."""

    scales: tuple[float, ...]
    """By which each field of white noise is smoothed."""
    coherent_scale: float
    """The one of `scales` over which neighbouring groups share their distance errors."""
    coherent_share: float
    mass_scatter: float
    """Of the natural logarithm of a group's mass."""
    halo_sizes: tuple[float, ...]
    """Each group is laid down at these shares of its extent, which the generator mixes."""
    matter_density: float
    """The cosmic mean for each (Mpc/h)^3. The network corrects its scale."""


class Lognormal(Settings):
    """The lognormal generator's noise, and the corrections of its samples."""

    noise: NoiseTuning
    noise_gain: float
    inflation: float
    """The share by which the scatter of the smoothed log density is raised. It is fitted on validation cubes."""
    inflation_scale: float
    centring_scale: float
    reference_samples: int
    """So many samples set the average about which all are inflated."""


def migrated(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 lacked the tuned numbers and h, had one list of channels, and kept the guard's ranges by label."""
    card = merge(stored, json.loads(NUMBERS.read_bytes()))
    card["lognormal"]["inflation"], names = card.pop("widening", 0.0), card["channels"]
    split = names.index("flow_x") if "flow_x" in names else len(names)
    return (
        card
        | {
            "lognormal": card["lognormal"] if card["settings"]["network"]["posterior"] else None,
            "h": card["survey"]["h"] if card["survey"] else 0.6777,
            "simulation_h": 0.6774,  # of TNG and of the built-in universe; EAGLE's is 0.04% higher
            "channels": {"galaxies": names[:split]} | ({"smooth": names[split:]} if names[split:] else {}),
            "coverage": without_velocities(card["coverage"]),
            "mock_ranges": dict(zip(CHECKS, card["mock_ranges"].values())),
        }
    )
