"""How a group or a galaxy is found by its name."""

import re
from collections.abc import Mapping
from difflib import get_close_matches

import numpy as np

from darkmap.errors import InputError
from darkmap.local.maps.landmarks import BRIGHTEST, CLUSTERS, GROUPS, cluster_positions, group_positions

PUBLISHED_ERROR = 0.05  # the relative error of a named group's distance
# Messier's galaxies, by their NGC numbers.
MESSIER = {
    31: 224, 32: 221, 33: 598, 49: 4472, 51: 5194, 58: 4579, 59: 4621, 60: 4649, 61: 4303, 63: 5055,
    64: 4826, 65: 3623, 66: 3627, 74: 628, 77: 1068, 81: 3031, 82: 3034, 83: 5236, 84: 4374, 85: 4382,
    86: 4406, 87: 4486, 88: 4501, 89: 4552, 90: 4569, 91: 4548, 94: 4736, 95: 3351, 96: 3368, 98: 4192,
    99: 4254, 100: 4321, 101: 5457, 102: 5866, 104: 4594, 105: 3379, 106: 4258, 108: 3556, 109: 3992, 110: 205,
}  # fmt: skip
POPULAR = {
    "Andromeda": "NGC224", "Triangulum": "NGC598", "Centaurus A": "NGC5128", "Fornax A": "NGC1316",
    "Virgo A": "NGC4486", "Sombrero": "NGC4594", "Whirlpool": "NGC5194", "Pinwheel": "NGC5457",
    "Southern Pinwheel": "NGC5236", "Silver Coin": "NGC253", "Cigar": "NGC3034", "Bode's Galaxy": "NGC3031",
    "Sunflower": "NGC5055", "Black Eye": "NGC4826", "Antennae": "NGC4038", "Barnard's Galaxy": "NGC6822",
}  # fmt: skip
_POPULAR = {
    name.lower().replace(" ", "").removesuffix("galaxy"): ngc.lower() for name, ngc in POPULAR.items()
}


def find_group(name: str, listed: Mapping[str, np.ndarray], h: float) -> tuple[np.ndarray, float]:
    """Return the position and the error of a named group, or of the group of any galaxy in a map's `directory`."""
    key, known = plain_name(name), {plain_name(title): title for title in GROUPS}
    names = [plain_name(entry.decode()) for entry in listed.get("name", ())]
    number = BRIGHTEST[known[key]] if key in known else int(key[3:]) if re.fullmatch(r"pgc\d+", key) else -1
    rows = np.flatnonzero(np.asarray(listed.get("pgc", ())) == number).tolist()
    rows = rows or [row for row, entry in enumerate(names) if key and entry == key]
    if len(rows) > 1:
        raise InputError(
            f"The map's catalogue has {len(rows)} galaxies named {name}. Give its number, as in PGC2557."
        )
    if rows and np.isfinite(position := listed["group_position"][rows[0]]).all():
        return position, float(listed["group_error"][rows[0]])
    published = {
        plain_name(title): place for title, place in (group_positions(h) | cluster_positions(h)).items()
    }
    if (position := published.get("perseus" if key == "perseus-pisces" else key)) is not None:
        return position, PUBLISHED_ERROR * float(np.linalg.norm(position))
    if rows:
        raise InputError(
            f"The map's catalogue gives {name} no position, or no distance and no velocity. Give its position."
        )
    alike = [listed["name"][names.index(entry)].decode() for entry in get_close_matches(key, names)]
    raise InputError(
        f"There is no group or galaxy named {name}. Give its position, a name or PGC number from the map's catalogue"
        f"{f' (such as {", ".join(alike)})' if alike else ''}, or one of {', '.join(GROUPS | CLUSTERS)}."
    )


def plain_name(name: str) -> str:
    """Letter case, spaces and leading zeros do not count, and Messier's numbers and popular names become NGC's."""
    name = re.sub(r"(?<!\d)0+(?=\d)", "", re.sub(r"[\s_]", "", name.lower()))
    name = _POPULAR.get(name.removesuffix("galaxy"), name)
    messier = re.fullmatch(r"m(?:essier)?(\d+)", name)
    return f"ngc{MESSIER[int(messier[1])]}" if messier and int(messier[1]) in MESSIER else name
