"""What a map shows along the sight line of a galaxy with a known redshift, at each distance that it may have."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import fft
from scipy.spatial import KDTree

from darkmap.fields.cubes import gather
from darkmap.fields.gravity import HUBBLE
from darkmap.fields.redshifts import comoving_distance, peculiar_velocity
from darkmap.fields.spectra import squared_wavenumbers
from darkmap.local.outer.linear import flow_of
from darkmap.local.outer.reconstruction import Reconstruction
from darkmap.local.outer.tuning import SightTuning

MARGIN = 8.0  # Mpc/h, that the cube must extend beyond the distance of a redshift
BLUEST = -0.005  # no galaxy approaches faster in the CMB frame


def sight_fields(
    found: Reconstruction, outputs: Mapping[str, np.ndarray], side: float, unit: float, tuning: SightTuning
) -> dict[str, Any]:
    """Return all that `SightLines` needs, from the outputs of a network whose speeds are in `unit`."""
    typical, expected = outputs["mean"]
    # The flow's voxels miss the infall towards the density's finer structure.
    fine = 1 - np.exp(-squared_wavenumbers(len(expected), side) * tuning.fine_scale**2 / 2)
    infall = flow_of(fine * fft.rfftn(10**expected), side) / 100
    return {
        "side": side,
        "coarse": np.concatenate([unit * outputs["flow"], outputs["coarse_spread"][..., :1]], axis=-1),
        "fine": np.concatenate([infall, typical[..., None], expected[..., None]], axis=-1, dtype=np.float32),
        "member_direction": found.sample.direction,
        "member_by_redshift": comoving_distance(found.sample.redshift),
        "member_group": found.group,
        **{f"group_{name}": column for name, column in vars(found.groups).items()},
    }


@dataclass(frozen=True)
class Nodes:
    """Intervals of distance along some sight lines, indexed [line, interval]."""

    edges: np.ndarray
    """Comoving, in Mpc/h."""
    flow: np.ndarray
    """Radial, in km/s."""
    first_guess: np.ndarray
    """Of the log probability."""
    features: np.ndarray

    @property
    def centres(self) -> np.ndarray:
        """Of the intervals."""
        return (self.edges[:, 1:] + self.edges[:, :-1]) / 2


class SightLines:
    """They read the outer level alone. The flows of the finer levels depend on the zero point of the moduli."""

    def __init__(self, fields: Mapping[str, Any], tuning: SightTuning) -> None:
        self.fields, self.tuning, self.side = fields, tuning, float(fields["side"])
        self.reach = self.side / 2 - MARGIN
        self.tree = KDTree(self._searched(fields["member_direction"], fields["member_by_redshift"]))
        self.offsets = tuning.core * np.sinh(
            np.linspace(-1, 1, tuning.nodes + 1) * np.arcsinh(tuning.span / tuning.core)
        )

    def holds(self, redshift: np.ndarray) -> np.ndarray:
        """Return which redshifts in the CMB frame are within reach."""
        return (redshift > BLUEST) & (comoving_distance(redshift) <= self.reach)

    def _searched(self, direction: np.ndarray, by_redshift: np.ndarray) -> np.ndarray:
        """Groups are about ten times longer in redshift than they are wide."""
        return np.column_stack([direction, np.arcsinh(by_redshift / 10) / 10])

    def hosts(self, direction: np.ndarray, by_redshift: np.ndarray) -> list[dict[str, np.ndarray]]:
        """Return the likeliest group, and the likeliest rich one, with the offsets in units of their sizes."""
        tuning = self.tuning
        rows = self.fields["member_group"][
            self.tree.query(self._searched(direction, by_redshift), tuning.candidates)[1]
        ]
        names = ("direction", "by_redshift", "members", "mass", "dispersion", "log_measured", "weight")
        near = {name: self.fields[f"group_{name}"][rows] for name in names}
        width, length = (
            tuning.width * near["mass"] ** 0.25,
            np.hypot(tuning.length * np.cbrt(near["mass"]), 0.5),
        )
        angle = np.linalg.norm(near.pop("direction") - direction[:, None], axis=-1)
        near["across"] = angle * near["by_redshift"].clip(3) / width
        near["along"] = (by_redshift[:, None] - near["by_redshift"]) / length
        odds = (
            np.log(near["members"] / (width**2 * length))
            - 1.5 * np.log1p(near["across"] ** 2)
            - 3 * np.log1p(near["along"] ** 2 / 5)
        )
        best = (odds.argmax(axis=1), (odds - 100 * (near["members"] < tuning.rich)).argmax(axis=1))
        return [{name: column[np.arange(len(rows)), one] for name, column in near.items()} for one in best]

    def member_distance(self, host: Mapping[str, np.ndarray], by_redshift: np.ndarray) -> np.ndarray:
        """Return the distance of the group's redshift for a probable member, and else that of its own."""
        return np.where(
            np.hypot(host["across"], host["along"]) < self.tuning.membership, host["by_redshift"], by_redshift
        )

    def __call__(self, direction: np.ndarray, redshift: np.ndarray) -> Nodes:
        """Return the nodes of galaxies with these supergalactic directions, and redshifts in the CMB frame."""
        by_redshift = comoving_distance(redshift)
        hosts = self.hosts(direction, by_redshift)
        start = self.member_distance(hosts[0], by_redshift)
        centre = start - self._along("coarse", direction, start.clip(0)[:, None])[0][:, 0] / HUBBLE
        edges = (centre.clip(0)[:, None] + self.offsets).clip(0).astype(np.float32)
        distance = ((edges[:, 1:] + edges[:, :-1]) / 2).clip(0.05)
        flow, log_error = self._along("coarse", direction, distance)
        fine = self._along("fine", direction, distance)
        own = (peculiar_velocity(redshift[:, None], distance) - flow).astype(np.float32) / 200

        def excess(other: np.ndarray) -> np.ndarray:
            """Return the speed over the flow that another redshift would need."""
            return own + (HUBBLE / 200 * (other - by_redshift)).astype(np.float32)[:, None]

        host, log_distance = (
            {name: column.astype(np.float32)[:, None] for name, column in hosts[0].items()},
            np.log(distance),
        )
        columns = [np.arcsinh(fine[0]), *fine[1:], log_error, log_distance - 4]
        columns += [np.gradient(flow, self.offsets[1:], axis=1) / HUBBLE]
        columns += [
            np.log1p(host["weight"] * (log_distance - host["log_measured"]) ** 2),
            np.log1p(host["weight"] / distance**2),
        ]
        for speed in (own, *(excess(one["by_redshift"]) for one in hosts)):
            columns += [np.arcsinh(speed), np.log1p(speed**2) - 1]
        for one in hosts:
            described = (
                np.log(one["across"] + 0.1),
                np.arcsinh(one["along"]),
                np.log(one["mass"]) / 2,
                np.log(one["members"]),
                one["dispersion"] / 300,
            )
            columns += [column[:, None] for column in described]
        features = np.empty((len(columns), *distance.shape), np.float32)
        for row, column in zip(features, columns):
            row[:] = column
        widths = np.diff(edges)
        guess = np.log(np.maximum(widths, 1e-30)) + log_distance - 2.5 * np.log1p(excess(start) ** 2 / 4)
        return Nodes(edges, flow, guess, np.moveaxis(features, 0, -1))

    def _along(self, field: str, direction: np.ndarray, distance: np.ndarray) -> list[np.ndarray]:
        """Return the radial part of the first three channels, and then the others."""
        direction = direction.astype(np.float32)
        points = (direction[:, None] * distance[..., None].astype(np.float32)).reshape(-1, 3)
        values = gather(self.fields[field], self.side, points).reshape(*distance.shape, -1)
        return [np.einsum("lki,li->lk", values[..., :3], direction), *np.moveaxis(values[..., 3:], -1, 0)]
