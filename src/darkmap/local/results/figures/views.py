"""Slabs and shells of a map, of any size, as figures that a user can change. Lengths come in Mpc/h and show in Mpc."""

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from darkmap.errors import InputError
from darkmap.fields.cubes import voxel_centres
from darkmap.fields.frames import angles, to_galactic
from darkmap.fields.nested import Cubes, blended
from darkmap.fields.shells import sight_lines
from darkmap.local.maps.landmarks import CLUSTERS, GROUPS
from darkmap.local.query import Map
from darkmap.local.results.figures.labels import mark_groups
from darkmap.report.sky import draw_sky, project
from darkmap.report.style import DENSITY_COLOURS, OUTLINE

PIXELS, LAYERS, NSIDE, LABEL_SIZE = 384, 12, 64, 9.0
LABEL = "Density over the cosmic mean"


def draw_slab(
    found: Map,
    plane: str,
    side: float,
    offset: float,
    thickness: float,
    sample: int | None,
    flow: bool,
    axes: Axes | None,
) -> Figure:
    """Draw the mean density through a slab. `plane` names its horizontal and its vertical axis, as xy does."""
    if len(plane) != 2 or len(set(plane.lower()) & set("xyz")) != 2:
        raise InputError(
            f"There is no plane {plane}. Give two of the supergalactic axes x, y and z, as in xy."
        )
    _require_within(found, max(side / 2, abs(offset) + thickness / 2), min(side, thickness))
    shown = ["xyz".index(letter) for letter in plane.lower()]
    normal = 3 - sum(shown)

    def averaged(cubes: Cubes, pixels: int) -> np.ndarray:
        along = dict.fromkeys(shown, voxel_centres(pixels, side)) | {
            normal: offset + voxel_centres(LAYERS, thickness)
        }
        points = np.stack(np.meshgrid(*(along[axis] for axis in range(3)), indexing="ij"), axis=-1)
        # A level that is finer than the layers would only add noise, and the one around it holds its mean.
        cubes = [cubes[0], *(one for one in cubes[1:] if one[0] / len(one[1]) > thickness / LAYERS / 2)]
        values = blended(cubes, points.reshape(-1, 3)).reshape(*points.shape[:3], -1)
        return np.asarray(values.transpose(shown[1], shown[0], normal, 3).mean(axis=2))

    axes, half = _axes(axes, (6.4, 5.4)), side / 2 / found.h
    density = averaged(_densities(found, sample), PIXELS)[..., 0].clip(1e-3)
    image = axes.imshow(density, DENSITY_COLOURS, _norm(density), origin="lower", extent=(-half, half) * 2)
    if flow:
        speeds = averaged(found.flows(sample), 64)[..., shown]
        centres, (across, up) = (
            voxel_centres(64, 2 * half),
            np.moveaxis(speeds - speeds.mean(axis=(0, 1)), -1, 0),
        )
        axes.streamplot(
            centres, centres, across, up, density=0.8, color=(1, 1, 1, 0.4), linewidth=0.5, arrowsize=0.6
        )
    names = [f"SG{'XYZ'[axis]}" for axis in (*shown, normal)]
    axes.set(xlabel=f"{names[0]} [Mpc]", ylabel=f"{names[1]} [Mpc]", xlim=(-half, half), ylim=(-half, half))
    axes.set_title(
        f"{_title(sample)}, {names[2]} = {offset / found.h:.3g} \N{PLUS-MINUS SIGN} {thickness / 2 / found.h:.2g} Mpc"
    )
    if abs(offset) <= thickness / 2:
        axes.plot(0, 0, "x", color="white", markersize=5, path_effects=OUTLINE)
    near = {
        name: at[shown] / found.h
        for name, at in _places(found, side).items()
        if abs(at[normal] - offset) < 0.6 * thickness and np.abs(at[shown]).max() < side / 2
    }
    return _finished(axes, image, near, "right")


def draw_shell(found: Map, inner: float, outer: float, sample: int | None, axes: Axes | None) -> Figure:
    """Draw the mean density along each sight line through a shell."""
    if not 0 <= inner < outer:
        raise InputError(
            f"The shell would run from {inner / found.h:.3g} to {outer / found.h:.3g} Mpc. Give both radii."
        )
    _require_within(found, outer, outer - inner)
    cubes, radii = _densities(found, sample), (inner + outer) / 2 + voxel_centres(8 * LAYERS, outer - inner)
    column = np.mean([blended(cubes, radius * sight_lines(NSIDE))[:, 0] for radius in radii], axis=0).clip(
        1e-3
    )
    axes = _axes(axes, (7.2, 4.6))
    image = draw_sky(axes, column, 0, cmap=DENSITY_COLOURS, norm=_norm(column))
    axes.set_title(
        f"{_title(sample)}, {inner / found.h:.3g} to {outer / found.h:.3g} Mpc, in Galactic coordinates"
    )
    near = {
        name: np.ravel(project(*angles(to_galactic(at))))
        for name, at in _places(found, 2 * outer).items()
        if inner <= np.linalg.norm(at) < outer
    }
    return _finished(axes, image, near, "bottom")


def _require_within(found: Map, reach: float, extent: float) -> None:
    most = found.nested[0].side / 2
    if not (extent > 0 and reach <= most * (1 + 1e-9)):
        raise InputError(
            f"Give a region of positive size within the map, which reaches {most / found.h:.4g} Mpc."
        )


def _densities(found: Map, sample: int | None) -> Cubes:
    if sample is not None and not 0 <= sample < found.sample_count:
        raise InputError(f"There is no sample {sample}. The map has {found.sample_count}, counted from 0.")
    return [(side, cube[..., None]) for side, cube in found.densities(sample)]


def _places(found: Map, side: float) -> dict[str, np.ndarray]:
    """Groups that would crowd around the observer are left out."""
    places = {} if found.provenance.get("mock") else {name: found.group(name) for name in CLUSTERS | GROUPS}
    return {name: at for name, at in places.items() if np.linalg.norm(at) > side / 20}


def _title(sample: int | None) -> str:
    return "Expected density" if sample is None else f"Sample {sample}"


def _norm(density: np.ndarray) -> LogNorm:
    low, high = np.percentile(density, (1, 99.9))
    return LogNorm(low, max(high, 2 * low))


def _axes(axes: Axes | None, size: tuple[float, float]) -> Axes:
    return axes or pyplot.figure(figsize=size, layout="constrained").add_subplot()


def _finished(axes: Axes, image: AxesImage, places: dict[str, np.ndarray], location: str) -> Figure:
    page = axes.get_figure(root=True)
    assert page
    page.colorbar(
        image, ax=axes, label=LABEL, extend="both", location=location, aspect=30, pad=0.02, format="{x:g}"
    )
    mark_groups(axes, places, axes.get_position().width * page.get_figwidth(), LABEL_SIZE)
    return page
