"""From the maps of a line of sight to the few numbers that every representation is made of."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import islice, product
from pathlib import Path

import numpy as np

from darkmap.fields.histograms import fine_histogram, fine_peaks, root_mean_square
from darkmap.fields.lenses import nulling_weights
from darkmap.fields.scattering import isotropic_scattering
from darkmap.fields.spectra import AngularSpectrum
from darkmap.fields.starlet import starlet_planes
from darkmap.io.convergence import read_convergence, read_mask
from darkmap.io.provenance import Provenance
from darkmap.io.store import read_document, write_rows
from darkmap.lensing.geometry import PAPER_PIXEL, Geometry
from darkmap.progress import progress
from darkmap.seeds import stream
from darkmap.threads import prefetched, thread_count

MULTIPOLES, BINS = (500, 50_000), 100  # the paper's


class Reducer:
    """Reduces lines of sight of one geometry. The mean of each map is set apart, since shear does not measure it."""

    def __init__(
        self, geometry: Geometry, depth: int, valid: np.ndarray | None, *, scattering: bool = False
    ) -> None:
        self.geometry, self.depth, self.valid, self.scattering = geometry, depth, valid, scattering
        self.count = int(np.prod(geometry.shape) if valid is None else valid.sum())
        self.nulling = nulling_weights(geometry.redshifts).astype(np.float32)
        pixel = np.radians(geometry.pixel / 60)
        nyquist = np.pi / pixel
        most = min(MULTIPOLES[1], nyquist) if nyquist < 2 * MULTIPOLES[1] else nyquist
        least = max(most * MULTIPOLES[0] / MULTIPOLES[1], 3.9 * nyquist / min(geometry.shape))
        self.spectrum = AngularSpectrum(geometry.shape, pixel, least, most, BINS)

    def __call__(
        self, maps: Sequence[np.ndarray], noise: float, rng: np.random.Generator
    ) -> dict[str, np.ndarray]:
        """Return `rms`, `values` and `peaks` by plane and scale, and `spectrum`, `mean` and any `scattering` by plane.

        The planes are the maps, the nearest first, and then their nulled combinations. The coarse scale is last.
        The maps are overwritten.
        """
        levels = np.broadcast_to(np.multiply(noise, self.geometry.bin_noise or 1), len(maps))
        means = np.array([self._observe(kappa, level, rng) for kappa, level in zip(maps, levels)])
        rows = [self._plane(kappa) for kappa in maps]
        for weights in self.nulling:
            rows.append(
                self._plane(
                    reduce(np.add, (weight * kappa for weight, kappa in zip(weights, maps) if weight))
                )
            )
        return dict(zip(("rms", "values", "peaks", "spectrum", "scattering"), map(np.array, zip(*rows)))) | {
            "mean": np.r_[means, self.nulling @ means]
        }

    def _observe(self, kappa: np.ndarray, noise: float, rng: np.random.Generator) -> float:
        if noise:
            white = rng.standard_normal(kappa.shape, np.float32)
            kappa += np.multiply(white, np.float32(noise * PAPER_PIXEL / self.geometry.pixel), out=white)
        mean = float((kappa if self.valid is None else kappa[self.valid]).mean())
        kappa -= mean
        if self.valid is not None:
            kappa *= self.valid
        return mean

    def _plane(self, kappa: np.ndarray) -> tuple[np.ndarray, ...]:
        scales = []
        for plane in starlet_planes(kappa, self.depth, self.valid):
            rms = root_mean_square(plane, self.count)
            scales.append((rms, fine_histogram(plane, rms, self.valid), fine_peaks(plane, rms, self.valid)))
        multipoles = self.spectrum.multipoles
        bands = multipoles * (multipoles + 1) / (2 * np.pi) * self.spectrum(kappa, self.count)
        scattered = isotropic_scattering(kappa[None], self.depth) if self.scattering else ()
        return *map(np.array, zip(*scales)), np.log10(bands + 1e-30), *scattered


def reduce_maps(
    *,
    listing: Path,
    noise: float,
    depth: int,
    seed: int,
    job: int,
    jobs: int,
    output: Path,
    provenance: Provenance,
    scattering: bool = False,
) -> None:
    """Reduce one job's share of the lines of sight, with one of them in memory for each thread."""
    listed = read_document(listing)
    geometry, classes = Geometry(**listed["geometry"]), range(len(listed["classes"]))
    valid = read_mask(Path(listed["mask"]), geometry.shape) if listed["mask"] else None
    reducer = Reducer(geometry, depth, valid, scattering=scattering)
    sights = np.array_split(np.arange(len(listed["files"])), jobs)[job]

    def reduced(item: tuple[int, int]) -> dict[str, np.ndarray]:
        maps = [read_convergence(Path(path)).values(valid) for path in listed["files"][item[0]][item[1]]]
        if weights := listed.values.get("bin_weights"):
            maps = list(np.tensordot(np.array(weights, np.float32), maps, 1))
        return reducer(maps, noise, stream(seed, "shape noise", *item))

    def rows() -> Iterator[dict[str, np.ndarray]]:
        results = prefetched(reduced, product(map(int, sights), classes), workers=thread_count())
        for _ in progress(sights, "lines of sight", len(sights)):
            models = list(islice(results, len(classes)))
            yield {name: np.array([model[name] for model in models]) for name in models[0]}

    facts = {key: listed[key] for key in ("classes", "geometry", "mask", "groups")} | {"noise": noise}
    write_rows(
        output,
        rows(),
        len(sights),
        provenance | {"simulation": listed.provenance["simulation"], "maps": facts},
    )
