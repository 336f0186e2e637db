"""Fixed summaries of maps, which need no training and so serve with few simulations too."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from darkmap.fields.scattering import isotropic_scattering
from darkmap.fields.summary_statistics import coherences, log_spectra, ring_means, shape_statistics
from darkmap.multifield.map_sets import Maps, over_mean, transformed
from darkmap.progress import progress
from darkmap.seeds import stream
from darkmap.threads import prefetched, thread_count

Kind = Literal["mean", "spectra", "log_spectra", "coherences", "scattering", "shapes", "format_1"]
Summaries = Mapping[Kind, np.ndarray]

# What each baseline sees, besides the mean.
BASELINES: dict[str, tuple[Kind, ...]] = {
    "mean": (),
    "power_spectrum": ("spectra",),
    "both_spectra": ("spectra", "log_spectra"),
}
EVERY: tuple[Kind, ...] = ("spectra", "log_spectra", "coherences", "scattering", "shapes")


def with_mean(kinds: Sequence[Kind], relative: bool) -> tuple[Kind, ...]:
    """Add the mean, unless maps are divided by it and there is something else."""
    return tuple(kinds) if relative and kinds else ("mean", *kinds)


def summarise(
    maps: Maps, rows: np.ndarray, kinds: Sequence[Kind], *, relative: bool, periodic: bool
) -> Summaries:
    """Return each kind of summary, with a row for each map."""
    if not kinds:
        return {}
    blocks, rings = maps.blocks(rows), ring_means(maps.pixels)

    def of_block(block: np.ndarray) -> list[np.ndarray]:
        values = maps.values(block)
        contrast = over_mean(values)
        logs = maps.log_of(contrast if relative else values)
        planes = _planes(logs)
        scales = max(maps.pixels.bit_length() - 3, 1)

        def format_1() -> np.ndarray:
            linear = over_mean(10 ** (planes - planes.max(axis=(1, 2), keepdims=True)))
            spectra = log_spectra(np.stack([linear, planes], axis=-1), rings)
            return np.hstack([spectra, shape_statistics(planes, periodic=periodic)])

        makers = {
            "mean": lambda: maps.log_of(values.mean(axis=(1, 2), dtype=float)),
            "spectra": lambda: log_spectra(contrast, rings),
            "log_spectra": lambda: log_spectra(logs, rings),
            "coherences": lambda: coherences(logs, rings),
            "scattering": lambda: np.hstack(
                [isotropic_scattering(_upright(one), scales) for one in (planes, _planes(np.sqrt(contrast)))]
            ),
            "shapes": lambda: shape_statistics(planes, periodic=periodic),
            "format_1": format_1,
        }
        return [np.array(makers[kind](), np.float32).reshape(len(block), -1) for kind in kinds]

    found = progress(prefetched(of_block, blocks, workers=thread_count()), "summaries", len(blocks))
    return dict(zip(kinds, map(np.concatenate, zip(*found))))


def joined(summaries: Summaries, kinds: Sequence[Kind] | None = None) -> np.ndarray:
    """Return those kinds, or all, side by side."""
    return np.hstack([summaries[kind] for kind in kinds or summaries])


def _planes(maps: np.ndarray) -> np.ndarray:
    """Return each field of each map in turn."""
    return np.moveaxis(maps, -1, 1).reshape(-1, *maps.shape[1:3])


def _upright(planes: np.ndarray) -> np.ndarray:
    """Turn each plane to a view that does not depend on how it came, since subsampling favours some pixels."""
    views = np.array([transformed(planes[..., None], symmetry)[..., 0] for symmetry in range(8)])
    pattern = stream(0, "upright").standard_normal(planes.shape[1:], np.float32)
    return views[np.tensordot(views, pattern - pattern.mean()).argmax(axis=0), np.arange(len(planes))]
