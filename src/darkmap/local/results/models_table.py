"""Table 1 of Hong et al. (2021): what each model is."""

from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from darkmap.local.network.card import Card, read_card
from darkmap.local.settings import Model
from darkmap.report.tables import escape, write_csv, write_latex


def write_models_table(*, networks: list[Path], models: dict[str, Model], csv: Path, latex: Path) -> None:
    """Describe each model, whose network is in the matching folder, in full or by how it differs."""
    cards = [read_card(folder) for folder in networks]
    rows: list[dict[str, Any]] = []
    for (name, model), (card, made) in zip(models.items(), cards):
        description = _in_full(model, card, made["simulation"])
        if model.like:
            changes = ", ".join(_changes(model.plain(), models[model.like].plain() | {"like": model.like}))
            description = f"As {model.like}, with {changes or 'no change'}."
        row = {"model": name, "description": description, "training_cubes": card.observers["train"]}
        rows.append(
            row | {"checkpoint": card.checkpoint} | {key: made[key] for key in ("catalog", "simulation")}
        )
    cells = [
        [escape(row["model"]), rf"\parbox[t]{{0.8\linewidth}}{{{escape(row['description'])}}}"]
        for row in rows
    ]
    write_csv(csv, rows, cards[0][1])
    write_latex(latex, ["Model", "Description"], cells, "The models.", cards[0][1])


def _in_full(model: Model, card: Card, simulation: str) -> str:
    least, most = model.observers.stellar_mass
    observers = "central galaxies" if model.observers.centrals_only else "galaxies"
    return (
        f"Recipe: {model.recipe}. Simulation: {simulation}. "
        f"Cube: {model.cube.side:g} Mpc/h in {model.cube.cells} voxels a side. "
        f"Centres: {observers} of {least:g} to {most:g} {model.observers.mass_unit} in stars. "
        f"Targets: B-band absolute magnitude below {model.targets.magnitude:g}. "
        f"Inputs: {', '.join(chain(*card.channels.values()))}. "
        f"Network: {model.network.architecture}, with {card.parameters:,} parameters. h = {model.h:g}."
    )


def _changes(ours: Mapping[str, Any], base: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in ours.items():
        if isinstance(value, Mapping):
            yield from _changes(value, base[key], f"{prefix}{key}.")
        elif value != base[key]:
            yield f"{prefix}{key} = {value}"
