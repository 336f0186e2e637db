"""Parameters of a user's own maps."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from darkmap.errors import InputError
from darkmap.io.store import read_document
from darkmap.learn.model_files import CARD
from darkmap.multifield.map_sets import Stacks, described
from darkmap.multifield.projection import PRESENT
from darkmap.multifield.settings import FIELDS
from darkmap.report.tables import inert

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


def infer_parameters(
    model: Path, files: Mapping[str, Path], box: float | None = None
) -> tuple[pd.DataFrame, str]:
    """Return a row for each map, and what a reader of it must know."""
    from darkmap.multifield.estimator import Estimator

    maps, folder = Stacks(files), next(iter(files.values())).parent
    facts = described(folder)
    if facts.get("scale_factor", 1) < PRESENT:
        raise InputError(
            f"The maps in {folder} are not of z = 0, as the model's were. Map the last snapshot."
        )
    estimator = Estimator(model)
    found = estimator(maps, np.arange(maps.count), facts.get("box", box))
    columns = {"map": np.arange(maps.count)}
    for name, mean, width in zip(map(inert, estimator.parameters), found.mean.T, found.width.T):
        columns |= {name: mean, f"{name}_error": width}
    remarks = f"Trained on {estimator.card.provenance['simulation']}. "
    if found.trust:
        columns |= {name: found.trust[name] for name in ("p_value", "flagged")}
        remarks += (
            f"{found.trust['flagged'].sum()} of {maps.count} maps are flagged as unlike that suite, where "
            f"{estimator.method.false_alarms:.0%} of its own would be. Do not trust their estimates."
        )
    else:
        remarks += "This model does not test whether the maps are like that suite."
    return pd.DataFrame(columns), remarks


def _field_of(file: Path) -> str | None:
    named = {
        SPELLINGS[word] for word in re.split(r"[\W_]+", file.stem.lower().split("z=")[0]) if word in SPELLINGS
    }
    return named.pop() if len(named) == 1 else None
