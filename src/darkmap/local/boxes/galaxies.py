"""The galaxies of a box that a mock catalogue can contain."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from darkmap.errors import InputError
from darkmap.fields.abundance_matching import FAINTEST, density_above, k_magnitudes
from darkmap.io.groups import Subhaloes
from darkmap.io.provenance import Provenance
from darkmap.io.store import Stored, read_arrays, read_document, write_arrays
from darkmap.io.subhaloes import read_subhaloes
from darkmap.local.boxes.inspection import open_box
from darkmap.local.settings import Match


def extract_galaxies(
    *,
    manifest: Path,
    output: Path,
    provenance: Provenance,
    match: Match | None = None,
    reference: Path | None = None,
) -> None:
    """Store the galaxies brighter than `FAINTEST`, after matching them to the galaxies `reference` if asked."""
    files, source = read_document(manifest), open_box(manifest)
    found = read_subhaloes(Path(files["groups"]), source, files["length_unit"])
    if match and reference:
        found = abundance_matched(found, read_arrays(reference), match.by)
    kept = np.flatnonzero(found.magnitude < FAINTEST)
    if not len(kept):
        raise InputError(
            f"{files['groups']} has no galaxy brighter than M_B = {FAINTEST:g}. A box without magnitudes needs "
            "the setting match, by stellar_mass or halo_mass."
        )
    kept = kept[np.argsort(found.position[kept, 0], kind="stable")]  # neighbours are then found in runs
    values = {
        name: getattr(found, name)[kept].astype(np.float32)
        for name in ("position", "velocity", "mass", "stellar_mass", "magnitude")
    }
    values["k_magnitude"] = k_magnitudes(values["stellar_mass"], found.frame.box**3).astype(np.float32)
    values |= {"central": found.central[kept], "genuine": found.genuine[kept]}
    # Subfind lists each central before its satellites.
    host = np.maximum.accumulate(np.where(found.central, np.arange(len(found.central)), 0))
    values["host_velocity"] = found.velocity[host[kept]].astype(np.float32)
    scalars = {"box": found.frame.box, "h": found.frame.h, "particle_velocities": bool(source.velocities)}
    write_arrays(output, values | scalars, provenance | {"simulation": source.name})


def abundance_matched(found: Subhaloes, reference: Stored, by: str) -> Subhaloes:
    """Give subhaloes the reference's values at the same rank per volume, so every cut has its number density."""

    def values_like(ranked: np.ndarray, values: np.ndarray, absent: float) -> np.ndarray:
        """Return `values`, largest first, at the ranks of the positive `ranked`."""
        place = (density_above(ranked, found.frame.box**3) * reference["box"] ** 3).astype(int)
        listed = (place < len(values)) & (ranked > 0)
        return np.where(listed, np.sort(values)[::-1].take(place, mode="clip"), absent)

    light = 10 ** (-0.4 * found.magnitude.astype(float))
    ranked = {"luminosity": light, "stellar_mass": found.stellar_mass, "halo_mass": found.mass}[by]
    found = replace(found, magnitude=-values_like(ranked, -reference["magnitude"], -np.inf))
    if by == "stellar_mass":
        return found
    ranked = found.mass if by == "halo_mass" else found.stellar_mass
    return replace(found, stellar_mass=values_like(ranked, reference["stellar_mass"], 0.0))
