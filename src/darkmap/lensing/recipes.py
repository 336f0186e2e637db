"""The two recipes, and the default models and classifiers, as data."""

from typing import Any

RECIPES: dict[str, dict[str, Any]] = {
    "linear": {},
    "paper": {
        "architecture": "paper",
        "features": ["pdf"],
        "scales": [1, 5],
        "coarse": False,
        "nulled": False,
        "select": False,
    },
}
TRAINING: dict[str, Any] = {
    "epochs": 1000,
    "steps_per_epoch": 4,
    "batch_size": 200,
    "optimizer": "adam",
    "schedule": "inverse",
    "learning_rate": 1e-3,
    "clip_norm": None,
}
BRIEF_TRAINING = {
    "epochs": 10,
    "steps_per_epoch": 30,
    "batch_size": 32,
    "schedule": "cosine",
    "learning_rate": 0.004,
}

MODELS: dict[str, dict[str, float]] = {
    "LCDM": {},
    "fR": {"f_r0": -1e-5},
    "fR_0.1eV": {"f_r0": -1e-5, "neutrinos": 0.1},
    "fR_0.15eV": {"f_r0": -1e-5, "neutrinos": 0.15},
}

CLASSIFIERS: dict[str, dict[str, Any]] = {
    "default": {},
    "furthest": {"planes": 1},
    "shuffled": {"shuffled": True},
    "with_mean": {"features": ["moments", "mean"]},
    "linear_pdf": RECIPES["paper"] | {"architecture": "linear"},
    "paper": {"recipe": "paper", "standardised": True, "training": BRIEF_TRAINING},
    "paper_furthest": {"like": "paper", "planes": 1},
    "paper_peaks": {"like": "paper", "features": ["peaks"]},
    "paper_large": {"like": "paper", "scales": [3, 7]},
    "paper_spectrum": {"like": "paper", "features": ["spectrum"]},
}
