"""The most likely distances of galaxies, given their groups, their moduli, their redshifts and the fitted flow."""

from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from darkmap.fields.cubes import gather
from darkmap.fields.frames import off_plane
from darkmap.fields.gravity import HUBBLE
from darkmap.local.features.flow_fit import fit_flow
from darkmap.local.features.group_finder import find_groups, group_mass
from darkmap.local.settings import Targets
from darkmap.local.survey.observed import LOG_PER_MAGNITUDE, SOLAR_B, SOLAR_K, ObservedGalaxies
from darkmap.local.survey.selection_fit import fit_depth
from darkmap.local.survey.selection_function import Completeness, Survey
from darkmap.local.tuning import Tuning

NO_LIGHT = -8.0  # M_B of a galaxy without a magnitude, which no error of its distance brings into the counts
ALONE = 0.25  # a catalogue with fewer bare redshifts than this for each distance has no parent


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
    members: np.ndarray
    dispersion: np.ndarray
    """Of the members' redshifts, in km/s; 0 for a single galaxy."""

    def distance(
        self, by_redshift: np.ndarray, scatter: float, nearest: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the distance and its error, given the one at which the flow, of this scatter, has the redshift."""
        precision = HUBBLE**2 / (scatter**2 + self.velocity_variance)
        distance = self.measured
        for _ in range(2):  # the measured distance's error is in proportion to the true one
            own = self.weight / distance**2
            distance = ((own * self.measured + precision * by_redshift) / (own + precision)).clip(nearest)
        return distance, (own + precision) ** -0.5


@dataclass(frozen=True)
class Motions:
    """The radial peculiar velocities of the groups that have a measured distance."""

    rows: np.ndarray
    speed: np.ndarray
    variance: np.ndarray


@dataclass(frozen=True)
class GroupedGalaxies:
    """Galaxies at the distances of their groups."""

    galaxies: ObservedGalaxies
    halo_mass: np.ndarray
    """Each galaxy's rough part in the mass of its group, in 1e12 Msun/h."""
    light: np.ndarray
    """Its K luminosity in 1e10 Lsun, which is guessed from B where the catalogue has no K."""
    group: np.ndarray
    """Its row in the next three. A group of dwarfs has no galaxy here."""
    groups: Groups
    distance: np.ndarray
    error: np.ndarray
    """In Mpc/h."""
    flow: np.ndarray
    """As `fit_flow` returns it."""
    motions: Motions | None
    members: tuple[np.ndarray, np.ndarray]
    """The `row` and the group of every galaxy that was used, dwarfs included."""
    completeness: Completeness

    @property
    def position(self) -> np.ndarray:
        """Of each group."""
        return self.groups.direction * self.distance[:, None]

    def with_depth(self, rng: np.random.Generator) -> np.ndarray:
        """Return the galaxies' positions, with each group as deep as it is wide."""
        seen = self.galaxies
        apart = np.linalg.norm(seen.direction - self.groups.direction[self.group], axis=1) * seen.distance
        return (
            seen.direction
            * np.abs(seen.distance + apart / np.sqrt(2) * rng.standard_normal(len(seen)))[:, None]
        )


class DistanceEstimator:
    """Estimates distances in and around a cube. Without `velocities`, each galaxy keeps its measured one."""

    def __init__(
        self, survey: Survey | None, targets: Targets, side: float, tuning: Tuning, *, velocities: bool = True
    ) -> None:
        self.targets, self.side, self.tuning, self.velocities = targets, side, tuning, velocities
        self.parent = survey.parent if survey else None
        self.k_light = bool(survey and survey.k_share)
        least = tuning.distances.least_completeness
        self.completeness = Completeness(survey, targets.magnitude, least=least)
        self.light_completeness = Completeness(survey, targets.magnitude, least=least, light=True)
        self.survey, self._unfloored = survey, Completeness(survey, targets.magnitude)
        alone = survey and survey.alone
        self._alone = alone and DistanceEstimator(alone, targets, side, tuning, velocities=velocities)

    def suited(self, observed: ObservedGalaxies) -> DistanceEstimator:
        """Return the estimator for a catalogue within the survey's range, which may lack the parent or be deeper."""
        if not self.survey or not self.survey.range:
            return self
        if self.parent:
            measured = self.usable(observed).measured
            return (
                self._alone.suited(observed)
                if self._alone and np.sum(~measured) < ALONE * measured.sum()
                else self
            )
        depth = fit_depth(observed.selected(self.targets, self.side), self.survey, self._unfloored)
        other = copy(self)
        other.completeness = self.completeness.deepened(depth)
        other.light_completeness = self.light_completeness.deepened(depth)
        return other

    def usable(self, observed: ObservedGalaxies, *, dwarfs: bool = False) -> ObservedGalaxies:
        """Return the rows that may be in the cube or tell of its flow. `dwarfs` need no more than a distance."""
        kept = observed.complete(redshifts=bool(self.parent) and self.velocities)
        kept &= off_plane(observed.direction, self.targets.latitude)
        kept &= (observed.magnitude < self.targets.magnitude) | (observed.measured & dwarfs)
        if self.velocities:
            fastest = HUBBLE * self.tuning.distances.reach * self.side
            kept &= observed.velocity < min(fastest, self.parent.fastest if self.parent else np.inf)
        seen = observed[kept]
        return replace(seen, magnitude=np.nan_to_num(seen.magnitude, nan=NO_LIGHT))

    def group(self, seen: ObservedGalaxies) -> tuple[np.ndarray, Groups]:
        """Return the group of each usable galaxy, and the groups. A discordant distance removes a member."""
        if not self.velocities:
            return np.arange(len(seen)), self._averaged(seen, np.arange(len(seen)), np.ones(len(seen)))
        nominal = np.maximum(seen.velocity / HUBBLE, self.tuning.groups.nearest)
        tuning = self.tuning.distances
        # A neighbour such as the LMC would outshine a cluster at the nominal distance.
        light = self._light(
            seen.moved(np.where(seen.measured, np.minimum(2 * seen.distance, nominal), nominal))
        )
        flux = light / self.light_completeness(nominal, seen.direction) / nominal**2
        label = find_groups(seen.direction, seen.velocity, flux, self.tuning.groups)
        mean = self._averaged(seen, label, flux).measured[label]
        allowed = np.hypot(LOG_PER_MAGNITUDE * seen.error, tuning.group_depth / mean) * tuning.clipping
        removed = np.abs(np.log(seen.distance / mean)) > allowed
        label = np.unique(np.where(removed, -1 - np.arange(len(seen)), label), return_inverse=True)[1]
        return label, self._averaged(seen, label, flux)

    def __call__(self, observed: ObservedGalaxies) -> GroupedGalaxies:
        """Apply the cuts, find the groups, fit the flow, and estimate each group's distance."""
        return self.suited(observed)._placed(observed)

    def _placed(self, observed: ObservedGalaxies) -> GroupedGalaxies:
        tuning = self.tuning.distances
        seen = self.usable(observed, dwarfs=tuning.dwarfs and self.velocities)
        label, groups = self.group(seen)
        distance, error, flow, motions = self._distances(groups)
        error = np.hypot(error, tuning.shared_error * distance)
        seen, members = seen.moved(distance[label]), (seen.row, label)
        located = (groups.weight > 0) | (distance > tuning.nearest_by_redshift)
        counted = (seen.magnitude < self.targets.magnitude) & located[label]
        seen, label = seen[counted], label[counted]
        satellites = (1 - 1 / np.bincount(label)[label]) / self.completeness(seen.distance, seen.direction)
        mass = tuning.mass_per_galaxy + tuning.mass_per_light * self._light(seen)
        mass += tuning.mass_per_satellite * satellites
        colour = np.where(np.isfinite(seen.colour) & self.k_light, seen.colour, tuning.usual_colour)
        light = self._light(seen) * 10 ** (0.4 * (colour + SOLAR_K - SOLAR_B))
        return GroupedGalaxies(
            seen, mass, light, label, groups, distance, error, flow, motions, members, self.completeness
        )

    def _distances(self, groups: Groups) -> tuple[np.ndarray, np.ndarray, np.ndarray, Motions | None]:
        prior, tuning, nearest = self.tuning.flow, self.tuning.distances, self.tuning.catalog.nearest
        if not self.velocities:
            at_rest = np.zeros((prior.nodes,) * 3 + (3,), np.float32)
            return groups.measured, groups.measured * groups.weight**-0.5, at_rest, None
        known = groups.weight > 0
        spread = 1 / groups.weight[known]
        rough = groups.distance(groups.velocity / HUBBLE, tuning.hubble_scatter, tuning.nearest)[0]
        noise = (HUBBLE * rough[known]) ** 2 * spread + groups.velocity_variance[known]
        noise += tuning.thermal_scatter**2
        # The exponential removes the lognormal bias of a distance.
        speed = groups.velocity[known] - HUBBLE * groups.measured[known] * np.exp(-spread / 2)
        # As a function of the redshift, the flow moves each group without any iteration.
        by_redshift = groups.direction * np.maximum(groups.velocity / HUBBLE, nearest)[:, None]
        shifts = fit_flow(by_redshift[known], speed, noise, self.side, prior)
        radial = np.einsum("ij,ij->i", gather(shifts, self.side, by_redshift), groups.direction)
        flow = fit_flow((groups.direction * rough[:, None])[known], speed, noise, self.side, prior)
        return (
            *groups.distance((groups.velocity - radial) / HUBBLE, tuning.fit_scatter, tuning.nearest),
            flow,
            Motions(np.flatnonzero(known), speed, noise),
        )

    def _light(self, seen: ObservedGalaxies) -> np.ndarray:
        """Return B luminosities in 1e10 Lsun."""
        return 10 ** (0.4 * (SOLAR_B - np.maximum(seen.magnitude, self.tuning.distances.brightest)) - 10)

    def _averaged(self, seen: ObservedGalaxies, label: np.ndarray, flux: np.ndarray) -> Groups:
        share, finder = np.sqrt(flux) / np.bincount(label, np.sqrt(flux))[label], self.tuning.groups
        direction = np.stack([np.bincount(label, share * axis) for axis in seen.direction.T], axis=1)
        direction = direction / np.linalg.norm(direction, axis=1, keepdims=True)
        velocity, members = np.bincount(label, share * seen.velocity), np.bincount(label)
        light = np.bincount(label, flux) * np.maximum(velocity / HUBBLE, finder.nearest) ** 2
        mass = group_mass(light, finder.least_ratio, finder.ratio_slope, finder.most_ratio)
        variance = (finder.dispersion * np.cbrt(mass)) ** 2 * np.bincount(label, share**2) * (1 - 1 / members)
        weight = (LOG_PER_MAGNITUDE * np.maximum(seen.error, self.tuning.distances.least_error)) ** -2.0
        total = np.bincount(label, weight)
        measured = np.exp(np.bincount(label, weight * np.log(seen.distance)) / np.maximum(total, 1e-30))
        squares = np.bincount(
            label, (seen.velocity - (np.bincount(label, seen.velocity) / members)[label]) ** 2
        )
        return Groups(
            direction,
            velocity,
            variance,
            measured,
            total,
            members,
            np.sqrt(squares / np.maximum(members - 1, 1)),
        )
