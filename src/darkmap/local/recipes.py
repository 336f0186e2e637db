"""Recipes, as changes to the default settings, and the quickstart's models."""

from typing import Any

RECIPES: dict[str, dict[str, Any]] = {
    "survey": {},
    # Hong et al. (2021), with their training of the TNG100 model.
    "paper": {
        "h": 0.6777,
        "mocks": "exact",
        "symmetries": 24,
        "reuse_mocks": False,
        "checkpoint": "ks",
        "observers": {"mass_unit": "Msun/h", "centrals_only": False, "halo_mass": None, "isolation": 0},
        "targets": {"drop_flagged": False},
        "inputs": {"quality": False, "scheme": "ngp", "velocity_unit": 1.0},
        "network": {"architecture": "paper", "width": 128, "depth": 5, "posterior": False},
        "training": {
            "epochs": 200,
            "steps_per_epoch": 1728,
            "batch_size": 6,
            "optimizer": "adam",
            "schedule": "constant",
            "learning_rate": 1e-3,
            "clip_norm": None,
        },
    },
}

MODELS: dict[str, dict[str, Any]] = {
    "fiducial": {"recipe": "survey"},
    "noVpec": {"like": "fiducial", "inputs": {"velocities": False}, "network": {"posterior": False}},
    "diffH0": {"like": "fiducial", "h": 0.6777},
    "paper": {
        "recipe": "paper",
        "checkpoint": "min_validation",
        "inputs": {"velocity_unit": 1000},
        "network": {"width": 8},
        "training": {"epochs": 5, "steps_per_epoch": 150, "batch_size": 2, "learning_rate": 4e-3},
    },
}
