"""The list of an analysis's maps, checked to be whole and alike before any is reduced."""

from itertools import product
from pathlib import Path
from typing import Any

from darkmap.errors import InputError
from darkmap.io.convergence import read_convergence, read_mask
from darkmap.io.provenance import Provenance
from darkmap.io.store import write_document
from darkmap.lensing.geometry import Geometry, pixel_of, plane_of, redshift_of
from darkmap.lensing.patterns import matches
from darkmap.lensing.settings import MapFiles, Survey
from darkmap.lensing.survey import survey_bins
from darkmap.progress import progress

Key = tuple[tuple[str, str], str]  # a line of sight with its box, and a model


def list_maps(
    *,
    maps: MapFiles,
    survey: Survey | None = None,
    folders: tuple[Path, ...] = (),
    output: Path,
    provenance: Provenance,
) -> None:
    """Write the file of each line of sight, model and redshift. Only files in `folders` count, if any are given."""
    named = {
        path: names
        for path, names in matches(maps.files, maps.models).items()
        if not folders or set(folders).intersection(path.parents)
    }
    models = maps.models or sorted({names["model"] for names in named.values()})
    if not named or len(models) < 2:
        raise InputError(
            f"{maps.files} fits {len(named)} files, and maps of two models are needed. Mend the pattern."
        )
    geometry, files = _read_headers(maps, named)
    sights = sorted({sight for (sight, _), _ in files})
    for (sight, model), redshift in product(product(sights, models), geometry.redshifts):
        if ((sight, model), redshift) not in files:
            raise InputError(
                f"{maps.files} gives the model {model} no map at z = {redshift:g} for the line of sight "
                f"{'/'.join(filter(None, sight))}. Add it, remove that line of sight from every model, or leave the "
                "plane out of lensing.maps.redshifts."
            )
    if maps.mask:
        read_mask(maps.mask, geometry.shape)
    groups = [box or sight for box, sight in sights]
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
    listing: dict[str, Any] = {
        "classes": models,
        "geometry": geometry.plain(),
        "mask": maps.mask and str(maps.mask),
        "groups": [numbers[group] for group in groups],
        "files": [
            [[str(files[(sight, model), redshift]) for redshift in geometry.redshifts] for model in models]
            for sight in sights
        ],
    }
    label = maps.label or maps.files
    if survey:
        bins = survey_bins(survey, geometry.redshifts)
        observed = geometry.plain() | {"redshifts": bins.redshifts.round(3), "bin_noise": bins.noise}
        listing |= {"geometry": observed, "bin_weights": bins.weights}
        label += f", in the redshift bins of {survey.n_of_z.name}, whose noise each level multiplies"
    write_document(output, listing, provenance | {"simulation": label})


def _read_headers(
    maps: MapFiles, named: dict[Path, dict[str, str]]
) -> tuple[Geometry, dict[tuple[Key, float], Path]]:
    redshifts, geometry = list(maps.redshifts or ()), None
    labels = sorted({names.get("plane", "") for names in named.values()})
    for label in maps.planes.keys() - set(labels):
        raise InputError(
            f"No file of {maps.files} has the plane {label}; they have {', '.join(labels[:20])}. "
            "Mend lensing.maps.planes, with quotes around a label such as '05'."
        )
    files: dict[tuple[Key, float], Path] = {}
    for path, names in progress(named.items(), "headers", len(named)):
        if maps.planes and names["plane"] not in maps.planes:
            continue
        found = read_convergence(path)
        stated = float(names["z"]) if "z" in names else maps.planes.get(names.get("plane", ""))
        redshift = redshift_of(
            found,
            stated,
            "Use {z} in lensing.maps.files for a number such as 0.5, or else {plane} and planes.",
        )
        if (plane := plane_of(redshift, redshifts)) is None:
            if maps.redshifts:
                continue
            plane, redshifts = len(redshifts), [*redshifts, redshift]
        pixel = pixel_of(found, maps.pixel, "Set lensing.maps.pixel, in arcminutes.")
        if geometry is None:
            first, geometry = path, Geometry(shape=found.image.shape, pixel=pixel, redshifts=())
        geometry.require(found, pixel, str(first))
        key = ((names.get("box", ""), names["sight"]), names["model"]), redshifts[plane]
        if files.setdefault(key, path) != path:
            raise InputError(
                f"{files[key]} and {path} have the same model, line of sight and redshift. Narrow lensing.maps.files."
            )
    if geometry is None:
        raise InputError(f"No map of {maps.files} is among lensing.maps.redshifts and planes. Mend those.")
    return geometry.model_copy(update={"redshifts": tuple(sorted(redshifts))}), files
