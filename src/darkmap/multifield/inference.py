"""Parameters of a user's own maps."""

import re
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from darkmap.errors import InputError
from darkmap.io.provenance import record
from darkmap.io.store import read_document
from darkmap.learn.model_files import CARD
from darkmap.multifield.map_sets import Stacks, described
from darkmap.multifield.projection import PRESENT
from darkmap.multifield.settings import FIELDS, MAPS_PER_SIMULATION

MOST_CHAINS = 1000
FEW_SIMULATIONS = 50
SPELLINGS = {field.lower(): field for field in FIELDS}


def find_fields(given: Sequence[str], model: Path) -> dict[str, Path]:
    """Return the file of each of a model's fields, from folders, files and FIELD=FILE."""
    if not (fields := read_document(model / CARD).values.get("settings", {}).get("fields")):
        raise InputError(f"{model} is no multifield model. Name a folder in results/RUN/multifield/models.")
    files: dict[str | None, list[Path]] = {}
    for text in given:
        stated, _, rest = text.partition("=")
        field = SPELLINGS.get(stated.lower()) if rest else None
        if not (path := Path(rest if field else text).expanduser()).exists():
            raise InputError(f"{path} does not exist. Check the path.")
        for file in sorted(path.glob("*.npy")) if path.is_dir() else [path]:
            # A lone file whose name tells no field can only be meant as the model's one field.
            lone = fields[0] if len(given) == len(fields) == 1 and file == path else None
            files.setdefault(field or _field_of(file) or lone, []).append(file)
    for field in fields:
        if len(found := files.get(field, [])) != 1:
            fault = (
                f"both {found[0]} and {found[1]} seem to hold it"
                if found
                else f"{', '.join(given)} gives none"
            )
            raise InputError(f"{model} needs the field {field}, and {fault}. Name its file as {field}=FILE.")
    return {field: files[field][0] for field in fields}


def chain_names(maps: Stacks, combine: bool) -> list[str]:
    """Return the root of each posterior's files."""
    if maps.count > MOST_CHAINS and not combine:
        raise InputError(
            f"{next(iter(maps.files.values()))} has {maps.count:,} maps, and --posterior takes {MOST_CHAINS}. "
            "Save those that you want in a file of their own."
        )
    return ["combined"] if combine else [f"map{index}" for index in range(maps.count)]


def infer_parameters(
    model: Path, maps: Stacks, box: float | None = None, *, combine: bool = False, chains: Path | None = None
) -> tuple[pd.DataFrame, str]:
    """Return a row for each map, or one for all, and what a reader of it must know. Posteriors go to `chains`."""
    from darkmap.multifield.estimator import Estimator

    first = next(iter(maps.files.values()))
    facts = described(first.parent)
    if facts.get("scale_factor", 1) < PRESENT:
        raise InputError(
            f"The maps in {first.parent} are not of z = 0, as the model's were. Map the last snapshot."
        )
    estimator = Estimator(model)
    if (combine or chains) and not estimator.calibration:
        raise InputError(
            f"{model} gives means and widths, but no joint posterior to sample or combine. "
            "Train a model with the default recipe."
        )
    if combine and maps.count > MAPS_PER_SIMULATION:
        raise InputError(
            f"{first} has {maps.count:,} maps, but a box has {MAPS_PER_SIMULATION}, and the correlation of more is "
            "unknown. Give maps of one box."
        )
    readings = estimator.read(maps, np.arange(maps.count), facts.get("box", box))
    if combine:
        _require_one_universe(maps, estimator.disagreeing(readings))
    found = estimator(readings, size := maps.count if combine else 1)
    columns = {"maps": np.array([maps.count])} if combine else {"map": np.arange(maps.count)}
    for name, mean, width in zip(estimator.parameters, found.mean.T, found.width.T):
        columns |= {name: mean, f"{name}_error": width}
    remarks = f"Trained on {estimator.card.provenance['simulation']}. "
    flagged = found.trust.get("flagged", np.zeros(len(found.mean), bool))
    if found.trust:
        columns |= {name: found.trust[name] for name in ("p_value", "flagged")}
        remarks += (
            f"{flagged.sum()} of {len(flagged)} {'sets' if combine else 'maps'} are flagged as unlike the training "
            f"maps, where {estimator.false_alarms(size):.0%} of those would be."
        ) + " Do not trust their estimates." * bool(flagged.any())
    else:
        remarks += "This model does not test whether the maps are like that suite."
    if estimator.calibration and (few := len(estimator.calibration.truth)) < FEW_SIMULATIONS:
        remarks += f" Its errors rest on only {few} validation simulations, so they are uncertain themselves."
    if chains and found.posteriors:
        from darkmap.multifield.chains import write_chain

        provenance = record({"combine": combine}, [model / CARD, *maps.files.values()])
        provenance["simulation"] = estimator.card.provenance["simulation"]
        for row, root in enumerate(chain_names(maps, combine)):
            posterior, prior = found.posteriors[row : row + 1], estimator.scaling.prior
            write_chain(chains / root, posterior, prior, estimator.parameters, bool(flagged[row]), provenance)
    return pd.DataFrame(columns), remarks


def _require_one_universe(maps: Stacks, disagreeing: Sequence[str]) -> None:
    first = next(iter(maps.files.values()))
    if disagreeing:
        raise InputError(
            f"The maps in {first} differ in {', '.join(disagreeing)} far more than those of any validation box. "
            "Combine only maps of one universe, or leave out --combine."
        )
    # Sorted pixels are the same however a map is turned or shifted.
    pixels = np.sort(maps.values(np.arange(maps.count)).reshape(maps.count, -1), axis=1)
    for one, other in combinations(range(maps.count), 2):
        if np.array_equal(pixels[one], pixels[other]):
            raise InputError(
                f"Maps {one} and {other} of {first} are copies, and would count twice. Remove one."
            )


def _field_of(file: Path) -> str | None:
    named = {
        SPELLINGS[word] for word in re.split(r"[\W_]+", file.stem.lower().split("z=")[0]) if word in SPELLINGS
    }
    return named.pop() if len(named) == 1 else None
