"""The recipes, and the default suites and models, as data."""

from typing import Any

RECIPES: dict[str, dict[str, Any]] = {
    "calibrated": {
        "training": {"epochs": 4, "steps_per_epoch": 150, "batch_size": 32, "learning_rate": 0.008}
    },
    "paper": {
        "network": {"architecture": "paper", "width": 8, "dropout": 0.1},
        "training": {
            "epochs": 500,
            "steps_per_epoch": 140,
            "batch_size": 128,
            "optimizer": "adam",
            "momentum": 0.5,
            "weight_decay": 1e-4,
            "schedule": "triangular",
            "learning_rate": 1e-3,
            "lowest_rate": 1e-9,
            "cycle_steps": 1000,
            "clip_norm": None,
        },
        "shifts": False,
        "averaged": False,
        "summaries": False,
        "calibrated": False,
        "false_alarms": 0,
    },
}

SUITES: dict[str, dict[str, Any]] = {
    "thermal": {"flavour": "thermal", "simulations": 560, "validation": 100, "test": 100, "jobs": 8},
    "jets": {"flavour": "jets", "simulations": 30, "seed": 2, "validation": 0, "test": 30},
    "thermal_CV": {"flavour": "thermal", "set": "CV", "simulations": 1},
    "jets_CV": {"flavour": "jets", "set": "CV", "simulations": 1},
}

MODELS: dict[str, dict[str, Any]] = {
    "T": {"fields": ["T"], "also_test": ["jets"]},
    "Mtot": {"fields": ["Mtot"], "relative": True, "also_test": ["jets"]},
    "multifield": {"fields": ["Mgas", "Vgas", "T", "P", "Mstar", "Mtot"]},
    "T_paper": {
        "recipe": "paper",
        "fields": ["T"],
        "also_test": ["jets"],
        "network": {"width": 6},
        "training": {"epochs": 6, "steps_per_epoch": 100, "batch_size": 32, "cycle_steps": 200},
    },
}
