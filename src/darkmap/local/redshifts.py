"""Distances and peculiar velocities of objects that have only a direction and a redshift."""

import json
import logging
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from darkmap.constants import LIGHT
from darkmap.errors import InputError
from darkmap.fields.frames import LOCAL_GROUP, SUN_IN_CMB
from darkmap.fields.redshifts import unshifted
from darkmap.io.store import read_arrays
from darkmap.local.maps.folder import SIGHT_LINES, MapFolder
from darkmap.local.outer.covariance import Covariance
from darkmap.local.outer.posterior import SOLUTIONS, equally_likely, posterior, quantiles, solutions
from darkmap.local.outer.sight_lines import SightLines
from darkmap.local.outer.tuning import SightTuning
from darkmap.local.survey.matching import target_redshifts
from darkmap.memory import require_memory
from darkmap.threads import each, in_blocks

BLOCK = 512  # sight lines, whose nodes fit in a core's cache
LIKELY_DISTANCES = 39
MOST_COVARIED = 20_000
SLOWEST = 100.0  # km/s from the Local Group, whose members orbit it and are in no mock
HUBBLE_RANGE = (40.0, 120.0)

log = logging.getLogger(__name__)


class RedshiftModel:
    """A map's answers for tables of `read_targets`. Each has a row for each object, and the column `flag`."""

    def __init__(self, folder: MapFolder) -> None:
        if not folder.outer_facts:
            raise InputError(
                f"{folder.folder} has no outer level, which distances and velocities need. Make the map with a "
                "redshift survey in K, as with --redshifts 2mrs, and a model that was trained with one."
            )
        stored = read_arrays(folder.folder / SIGHT_LINES)
        if stored.provenance["inputs"] != folder.provenance["prediction"]["inputs"]:
            raise InputError(
                f"{folder.folder / SIGHT_LINES} is of another map. Repeat the command that writes this folder."
            )
        model = json.loads(stored["model"])
        self.lines = SightLines(stored.values, SightTuning(**model["tuning"]))
        self.weights = [stored[name] for name in sorted(stored.values) if name.startswith("weights_")]
        self.errors, self.hubble = Covariance(**model["covariance"]), float(folder.outer_facts["hubble"])

    def distances(self, targets: pd.DataFrame, hubble: float | None = None) -> pd.DataFrame:
        """Return luminosity distances in Mpc, by default for the H0 of the map's catalogue."""
        hubble = self.hubble if hubble is None else hubble
        if not HUBBLE_RANGE[0] <= hubble <= HUBBLE_RANGE[1]:
            raise InputError(
                f"H0 = {hubble:g} is not between {HUBBLE_RANGE[0]:g} and {HUBBLE_RANGE[1]:g}. Give it in km/s/Mpc."
            )
        return self._answer(targets, partial(self._distances, hubble))

    def velocities(self, targets: pd.DataFrame) -> pd.DataFrame:
        """Return the radial peculiar velocities of the objects' haloes, in km/s and in the CMB frame."""
        return self._answer(targets, self._velocities)[["v_pec", "v_pec_error", "z_cosmological", "flag"]]

    def covariance(self, targets: pd.DataFrame) -> np.ndarray:
        """Return the covariance of `v_pec`. The row and the column of a flagged object are NaN."""
        if len(targets) > MOST_COVARIED:
            raise InputError(
                f"A covariance of {len(targets):,} objects is too large. Give at most {MOST_COVARIED:,}."
            )
        require_memory(32 * len(targets) ** 2, f"A covariance of {len(targets):,} objects", "Give fewer.")
        found = self._answer(targets, self._velocities, quiet=True)
        rows, matrix = np.flatnonzero(found["flag"] == ""), np.full((len(found), len(found)), np.nan)
        position = target_redshifts(targets)[0][rows] * found["distance"].to_numpy()[rows, None]
        matrix[np.ix_(rows, rows)] = self.errors.matrix(position, found["variance"].to_numpy()[rows])
        return matrix

    def likely_distances(self, targets: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each object's direction, equally likely comoving distances in Mpc/h, and its flag."""

        def ask(direction: np.ndarray, redshift: np.ndarray) -> dict[str, np.ndarray]:
            nodes = self.lines(direction, redshift)
            distances = equally_likely(nodes.edges, posterior(self.weights, nodes)[0], LIKELY_DISTANCES)
            return {str(index): column for index, column in enumerate(distances.T)}

        table = self._answer(targets, ask)
        flag = table.pop("flag").to_numpy()
        return target_redshifts(targets)[0], table.to_numpy(), flag

    def _distances(self, hubble: float, direction: np.ndarray, redshift: np.ndarray) -> dict[str, np.ndarray]:
        nodes = self.lines(direction, redshift)
        chance, to_mpc = posterior(self.weights, nodes)[0], 100 / hubble
        to_luminosity = to_mpc * (1 + unshifted(redshift, direction @ SUN_IN_CMB))
        bounds, (places, shares) = quantiles(nodes.edges, chance), solutions(nodes.edges, chance)
        found = {f"distance_mpc_{name}": to_luminosity * distance for name, distance in bounds.items()}
        found |= {
            "comoving_mpc_median": to_mpc * bounds["median"],
            "solutions": np.isfinite(shares).sum(axis=1, dtype=float),
        }
        for index in range(SOLUTIONS):
            found[f"solution_{index + 1}_mpc"] = to_luminosity * places[:, index]
            found[f"solution_{index + 1}_probability"] = shares[:, index]
        return found | {"h0": np.full(len(redshift), hubble)}

    def _velocities(self, direction: np.ndarray, redshift: np.ndarray) -> dict[str, np.ndarray]:
        nodes = self.lines(direction, redshift)
        chance, mean, variance = posterior(self.weights, nodes)
        distance = quantiles(nodes.edges, chance)["median"]
        error = np.sqrt(self.errors.variances(direction * distance[:, None], variance))
        found = {"v_pec": mean, "v_pec_error": error, "z_cosmological": unshifted(redshift, mean)}
        return found | {"distance": distance, "variance": variance}

    def _answer(
        self,
        targets: pd.DataFrame,
        ask: Callable[[np.ndarray, np.ndarray], dict[str, np.ndarray]],
        *,
        quiet: bool = False,
    ) -> pd.DataFrame:
        direction, redshift = target_redshifts(targets)
        faults = {
            "no position or redshift": np.isnan(redshift),
            "too near for a redshift": LIGHT * redshift - direction @ LOCAL_GROUP < SLOWEST,
            "beyond the map": ~self.lines.holds(redshift),
        }
        flag = np.select(list(faults.values()), list(faults), "")
        held = flag == ""
        if not held.all() and not quiet:
            log.warning(
                "%d of %d rows are flagged. The map reaches %g Mpc/h.",
                np.sum(~held),
                len(held),
                self.lines.reach,
            )
        rows = np.flatnonzero(held)
        blocks = in_blocks(rows, BLOCK)
        parts = each(lambda block: pd.DataFrame(ask(direction[block], redshift[block]), block), blocks)
        # A line of any kind gives the columns of a table in which every row is flagged.
        table = pd.concat(parts) if parts else pd.DataFrame(ask(np.eye(3)[:1], np.zeros(1)))[:0]
        return table.reindex(range(len(held))).assign(flag=flag)
