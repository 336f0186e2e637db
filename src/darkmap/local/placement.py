"""Where galaxies most likely are, given their groups, their distances, their redshifts and the fitted flow."""

from dataclasses import dataclass

import numpy as np

from darkmap.fields.cubes import gather
from darkmap.fields.frames import off_plane
from darkmap.fields.gravity import HUBBLE
from darkmap.local.flow_fit import NODES, fit_flow
from darkmap.local.groups import DISPERSION, NEAREST_GROUP, find_groups, group_mass
from darkmap.local.settings import Targets
from darkmap.local.sightings import NEAREST, SOLAR_B, Sightings
from darkmap.local.survey import Completeness, Survey

REACH = 0.875  # in sides of the cube, whose corners are at 0.866
LOG_PER_MAGNITUDE = np.log(10) / 5  # the relative error of a distance, for each magnitude of its modulus
LEAST_ERROR = 1e-3  # mag
# In km/s: of groups about the Hubble flow, about the true smooth flow, and about the fitted one.
HUBBLE_SCATTER, THERMAL_SCATTER, FIT_SCATTER = 300.0, 110.0, 130.0
# In 1e12 Msun/h: for each galaxy, each 1e10 Lsun, and each satellite whether listed or not.
OWN_MASS, MASS_PER_LIGHT, MASS_PER_SATELLITE = 0.06, 0.3, 0.7
BRIGHTEST = -22.5  # M_B; a wrong magnitude or distance cannot make a cluster of one galaxy
GROUP_DEPTH, EXPELLING_ERRORS = 0.4, 3.0  # Mpc/h, and how many errors from its group a member may lie


@dataclass(frozen=True)
class Groups:
    """One row for each group, single galaxies included."""

    direction: np.ndarray
    velocity: np.ndarray
    """Recession in km/s."""
    velocity_variance: np.ndarray
    """From the motions of its members."""
    measured: np.ndarray
    """The distance of the members' mean modulus, in Mpc/h; 1 if none has a modulus."""
    weight: np.ndarray
    """The inverse variance of ln(measured)."""

    def distance(self, by_redshift: np.ndarray, scatter: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the distance and its error, given the one at which the flow, of this scatter, has the redshift."""
        precision = HUBBLE**2 / (scatter**2 + self.velocity_variance)
        distance = self.measured
        for _ in range(2):  # the measured distance's error is in proportion to the true one
            own = self.weight / distance**2
            distance = np.maximum(
                (own * self.measured + precision * by_redshift) / (own + precision), NEAREST
            )
        return distance, (own + precision) ** -0.5


@dataclass(frozen=True)
class Placed:
    """Galaxies at the distances of their groups."""

    galaxies: Sightings
    halo_mass: np.ndarray
    """Each galaxy's rough part in the mass of its group, in 1e12 Msun/h."""
    group: np.ndarray
    """Each galaxy's row in the next three."""
    direction: np.ndarray
    distance: np.ndarray
    error: np.ndarray
    """In Mpc/h."""
    flow: np.ndarray
    """As `fit_flow` returns it."""


class Placer:
    """Places the galaxies in and around a cube. Without `velocities`, each stays at its measured distance."""

    def __init__(
        self, survey: Survey | None, targets: Targets, side: float, *, velocities: bool = True
    ) -> None:
        self.targets, self.side, self.velocities = targets, side, velocities
        self.parent = survey.parent if survey else None
        self.share = Completeness(survey, targets.magnitude)
        self.light_share = Completeness(survey, targets.magnitude, light=True)

    def usable(self, sightings: Sightings) -> Sightings:
        """Return the rows that may be in the cube or tell of its flow."""
        kept = sightings.complete(redshifts=bool(self.parent) and self.velocities)
        kept &= off_plane(sightings.direction, self.targets.latitude)
        kept &= sightings.magnitude < self.targets.magnitude
        if self.velocities:
            fastest = min(HUBBLE * REACH * self.side, self.parent.fastest if self.parent else np.inf)
            kept &= sightings.velocity < fastest
        return sightings[kept]

    def group(self, seen: Sightings) -> tuple[np.ndarray, Groups]:
        """Return the group of each usable galaxy, and the groups. A distance can expel a member."""
        if not self.velocities:
            return np.arange(len(seen)), _averaged(seen, np.arange(len(seen)), np.ones(len(seen)))
        nominal = np.maximum(seen.velocity / HUBBLE, NEAREST_GROUP)
        # A neighbour such as the LMC would outshine a cluster at the nominal distance.
        light = _light(seen.moved(np.where(seen.measured, np.minimum(2 * seen.distance, nominal), nominal)))
        flux = light / self.light_share(nominal, seen.direction) / nominal**2
        label = find_groups(seen.direction, seen.velocity, flux)
        mean = _averaged(seen, label, flux).measured[label]
        allowed = np.hypot(LOG_PER_MAGNITUDE * seen.error, GROUP_DEPTH / mean) * EXPELLING_ERRORS
        expelled = np.abs(np.log(seen.distance / mean)) > allowed
        label = np.unique(np.where(expelled, -1 - np.arange(len(seen)), label), return_inverse=True)[1]
        return label, _averaged(seen, label, flux)

    def __call__(self, sightings: Sightings) -> Placed:
        """Apply the cuts, find the groups, fit the flow, and place each group along its sight line."""
        seen = self.usable(sightings)
        label, groups = self.group(seen)
        distance, error, flow = self._distances(groups)
        seen = seen.moved(distance[label])
        bright = seen.magnitude < self.targets.magnitude
        seen, label = seen[bright], label[bright]
        satellite = (1 - 1 / np.bincount(label)[label]) / self.share(seen.distance, seen.direction)
        mass = OWN_MASS + MASS_PER_LIGHT * _light(seen) + MASS_PER_SATELLITE * satellite
        return Placed(seen, mass, label, groups.direction, distance, error, flow)

    def _distances(self, groups: Groups) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        if not self.velocities:
            return (
                groups.measured,
                groups.measured * groups.weight**-0.5,
                np.zeros((NODES,) * 3 + (3,), np.float32),
            )
        known = groups.weight > 0
        spread = 1 / groups.weight[known]
        rough = groups.distance(groups.velocity / HUBBLE, HUBBLE_SCATTER)[0]
        noise = (HUBBLE * rough[known]) ** 2 * spread + groups.velocity_variance[known] + THERMAL_SCATTER**2
        speed = groups.velocity[known] - HUBBLE * groups.measured[known] * np.exp(-spread / 2)
        # As a function of the redshift, the flow moves each group without any iteration.
        by_redshift = groups.direction * np.maximum(groups.velocity / HUBBLE, NEAREST)[:, None]
        shifts = fit_flow(by_redshift[known], speed, noise, self.side)
        radial = np.einsum("ij,ij->i", gather(shifts, self.side, by_redshift), groups.direction)
        distance, error = groups.distance((groups.velocity - radial) / HUBBLE, FIT_SCATTER)
        return distance, error, fit_flow((groups.direction * rough[:, None])[known], speed, noise, self.side)


def _light(seen: Sightings) -> np.ndarray:
    """Return B luminosities in 1e10 Lsun."""
    return 10 ** (0.4 * (SOLAR_B - np.maximum(seen.magnitude, BRIGHTEST)) - 10)


def _averaged(seen: Sightings, label: np.ndarray, flux: np.ndarray) -> Groups:
    share = np.sqrt(flux) / np.bincount(label, np.sqrt(flux))[label]
    direction = np.stack([np.bincount(label, share * axis) for axis in seen.direction.T], axis=1)
    direction = direction / np.linalg.norm(direction, axis=1, keepdims=True)
    velocity, members = np.bincount(label, share * seen.velocity), np.bincount(label)
    light = np.bincount(label, flux) * np.maximum(velocity / HUBBLE, NEAREST_GROUP) ** 2
    variance = (
        (DISPERSION * np.cbrt(group_mass(light))) ** 2 * np.bincount(label, share**2) * (1 - 1 / members)
    )
    weight = (LOG_PER_MAGNITUDE * np.maximum(seen.error, LEAST_ERROR)) ** -2.0
    total = np.bincount(label, weight)
    measured = np.exp(np.bincount(label, weight * np.log(seen.distance)) / np.maximum(total, 1e-30))
    return Groups(direction, velocity, variance, measured, total)
