"""Groups, their linear flow, and its correction by the measured distances. The network starts from this."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from darkmap.fields.cubes import gather
from darkmap.fields.gravity import HUBBLE
from darkmap.fields.redshifts import comoving_distance
from darkmap.local.features.flow_fit import fit_flow_and_terms
from darkmap.local.features.group_finder import find_groups, group_mass
from darkmap.local.outer.linear import GalaxyFilter, flow_of
from darkmap.local.outer.sample import RedshiftSample
from darkmap.local.outer.selection import (
    FAINTEST,
    KIND_EDGES,
    KINDS,
    MAGNITUDES,
    REACH,
    STEP,
    dimming,
    luminosity_function,
    unmasked,
)
from darkmap.local.outer.tuning import OuterTuning
from darkmap.local.survey.observed import LOG_PER_MAGNITUDE, SOLAR_K

NEAREST = 1.0  # Mpc/h
FOR_SCALE = 20.0  # Mpc/h, beyond which distances set the first guess of the zero point


def light_of(magnitude: np.ndarray) -> np.ndarray:
    """Return the luminosity in 1e10 Lsun at h = 0.75, of M_K - 5 log h."""
    return 10 ** (0.4 * (SOLAR_K - np.maximum(magnitude, -26.5)) - 10) / 0.75**2


class Selection:
    """A sample's own selection function, given where its galaxies are."""

    def __init__(self, k_mag: np.ndarray, distance: np.ndarray, limit: float) -> None:
        self.limit, self.light = limit, light_of(MAGNITUDES - STEP / 2)
        self.numbers = np.diff(luminosity_function(k_mag, distance, limit), prepend=0)
        self.radius = np.arange(NEAREST, 2 * REACH)

    def mean(self, distance: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
        """Return the mean density of listed galaxies, with weights by `MAGNITUDES`."""
        table = np.interp(self.limit - dimming(self.radius), MAGNITUDES, np.cumsum(weights * self.numbers))
        return np.interp(distance, self.radius, np.maximum(table, 1e-4 * table[0]))


@dataclass(frozen=True)
class Groups:
    """One row for each group, single galaxies included. Distances are comoving, in Mpc/h."""

    direction: np.ndarray
    by_redshift: np.ndarray
    members: np.ndarray
    mass: np.ndarray
    """Rough, in 1e12 Msun/h."""
    dispersion: np.ndarray
    variance: np.ndarray
    """Of its mean redshift, in (km/s)^2."""
    log_measured: np.ndarray
    """ln of the mean measured distance, on the scale of the redshifts."""
    weight: np.ndarray
    """The inverse variance of that, which is 0 without any."""


@dataclass(frozen=True)
class Reconstruction:
    """The fields are cubes around the observer, with any component last."""

    sample: RedshiftSample
    group: np.ndarray
    """Of each galaxy."""
    light: np.ndarray
    """Of each galaxy that counts towards the density, and 0 for the others."""
    groups: Groups
    distance: np.ndarray
    """Of each group."""
    selection: Selection
    contrast: np.ndarray
    linear: np.ndarray
    """The flow of that contrast, with the fitted beta."""
    correction: np.ndarray
    side: float
    """Of the first two. That of the correction is twice `REACH`."""
    motions: tuple[np.ndarray, np.ndarray, np.ndarray]
    """The groups that have a distance, their speeds over the flow's, and the variances of those."""
    beta: float
    hubble: float
    """The H0 of the catalogue's moduli."""

    def flow(self, points: np.ndarray) -> np.ndarray:
        """Return the velocity in the CMB frame."""
        return gather(self.linear, self.side, points) + gather(self.correction, 2 * REACH, points)


def radial(cube: np.ndarray, side: float, direction: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """Return the radial part of a flow."""
    return np.einsum("ij,ij->i", gather(cube, side, direction * distance[:, None]), direction)


class Reconstructor:
    """No result depends on the zero point of the moduli, except `hubble`."""

    def __init__(self, limit: float, tuning: OuterTuning) -> None:
        self.limit, self.tuning, self.filter = limit, tuning, GalaxyFilter(tuning.linear)

    def __call__(self, sample: RedshiftSample) -> Reconstruction:
        """Find the groups, and move them towards real space in turns with fitting their flow."""
        tuning, side = self.tuning.linear, self.tuning.linear.side
        listed = (sample.k_mag <= self.limit) & unmasked(sample.direction)
        used = (listed | np.isfinite(sample.modulus)) & (comoving_distance(sample.redshift) < REACH + 5)
        sample, listed = sample[used], listed[used]
        group, groups, shares, scale = self._grouped(sample, listed)
        known, distance = np.flatnonzero(groups.weight), groups.by_redshift.clip(NEAREST)
        white = np.zeros(self.filter.root.shape, np.complex64)
        beta, correction = tuning.beta, np.zeros((2, 2, 2, 3), np.float32)
        for remaining in reversed(range(tuning.rounds)):
            selection = Selection(sample.k_mag[listed], distance[group[listed]], self.limit)
            magnitude = sample.k_mag - dimming(distance)[group]
            light = np.where(
                listed & (magnitude < FAINTEST) & (distance[group] < REACH), light_of(magnitude), 0
            )
            weights = selection.light + tuning.least_weight
            volumes = np.bincount(group, (light + tuning.least_weight) * (light > 0)) / selection.mean(
                distance, weights
            )
            noise = (
                selection.mean(selection.radius, weights**2) / selection.mean(selection.radius, weights) ** 2
            )
            noise = noise[self.filter.radius.astype(int).clip(0, len(noise) - 1)]
            white = self.filter(groups.direction * distance[:, None], volumes, noise, white)
            unit_flow = flow_of(self.filter.root * white, side)
            if not remaining % 2:
                correction, beta, offset, excess, variance = self._fitted(
                    groups, known, shares, distance[known], unit_flow
                )
            for _ in range(2):
                flow = beta * radial(unit_flow, side, groups.direction, distance)
                flow += radial(correction, 2 * REACH, groups.direction, distance)
                distance = (distance + self._placed(groups, groups.by_redshift - flow / HUBBLE, distance)) / 2
        contrast = fft.irfftn(self.filter.root * white)
        hubble = float(HUBBLE * np.exp(-scale + offset))
        motions = (known, excess, variance)
        linear = np.float32(beta) * unit_flow
        return Reconstruction(
            sample,
            group,
            light,
            groups,
            distance,
            selection,
            contrast,
            linear,
            correction,
            side,
            motions,
            beta,
            hubble,
        )

    def _placed(self, groups: Groups, by_flow: np.ndarray, before: np.ndarray) -> np.ndarray:
        """Return the distances at which the flow and the moduli agree best."""
        own, other = groups.weight / before**2, HUBBLE**2 / (self.tuning.thermal_scatter**2 + groups.variance)
        measured = before * (1 + groups.log_measured - np.log(before))
        return np.asarray((own * measured + other * by_flow) / (own + other)).clip(NEAREST)

    def _grouped(
        self, sample: RedshiftSample, listed: np.ndarray
    ) -> tuple[np.ndarray, Groups, np.ndarray, float]:
        """Also return each kind of indicator's share in the groups' weights, and ln(Mpc for each Mpc/h)."""
        tuning, finder = self.tuning, self.tuning.groups
        by_redshift = comoving_distance(sample.redshift)
        nominal = by_redshift.clip(finder.nearest)
        selection = Selection(sample.k_mag[listed], nominal[listed], self.limit)
        seen = selection.mean(nominal, selection.light) / (selection.light @ selection.numbers)
        magnitude = np.where(listed, sample.k_mag, self.limit + 1) - dimming(nominal)
        # Galaxies that the boxes lack add no light, or real groups nearby would be heavier than the mocks'.
        light = (
            light_of(magnitude)
            * np.where(listed & (magnitude < FAINTEST), 1, 0.1)
            / seen.clip(tuning.least_completeness)
        )
        group = find_groups(sample.direction, HUBBLE * by_redshift, light / nominal**2, finder)

        def total(values: np.ndarray) -> np.ndarray:
            return np.bincount(group, values)

        members = np.bincount(group)
        share = light**0.25 / total(light**0.25)[group]
        direction = np.stack([total(share * axis) for axis in sample.direction.T], axis=1)
        centre = total(share * by_redshift)
        mass = group_mass(total(light), finder.least_ratio, finder.ratio_slope, finder.most_ratio)
        dispersion = HUBBLE * np.sqrt(total((by_redshift - centre[group]) ** 2) / np.maximum(members - 1, 1))
        variance = (finder.dispersion * np.cbrt(mass)) ** 2 * total(share**2) * (1 - 1 / members)

        weight = np.nan_to_num((LOG_PER_MAGNITUDE * sample.error.clip(0.01)) ** -2.0)
        log_distance = np.nan_to_num(LOG_PER_MAGNITUDE * (sample.modulus - 25) - np.log1p(sample.redshift))
        offsets = log_distance - np.log(centre.clip(NEAREST))[group]
        scale = float(np.median(offsets[(weight > 0) & (centre[group] > FOR_SCALE)]))
        # A distance that contradicts the redshift belongs to another galaxy, or has a wrong error.
        allowed = tuning.clipping * np.sqrt(1 / weight.clip(1e-9) + (4 / centre.clip(NEAREST)[group]) ** 2)
        weight *= np.minimum(allowed / np.abs(offsets - scale).clip(1e-9), 1) ** 4
        kind = np.digitize(sample.error, KIND_EDGES)
        shares = np.array([total(weight * (kind == one)) for one in range(KINDS)]) / total(weight).clip(1e-30)
        measured = total(weight * (log_distance - scale)) / total(weight).clip(1e-30)
        direction /= np.linalg.norm(direction, axis=1, keepdims=True)
        groups = Groups(direction, centre, members, mass, dispersion, variance, measured, total(weight))
        return group, groups, shares[:, groups.weight > 0], scale

    def _fitted(
        self,
        groups: Groups,
        known: np.ndarray,
        shares: np.ndarray,
        distance: np.ndarray,
        unit_flow: np.ndarray,
    ) -> tuple[np.ndarray, float, float, np.ndarray, np.ndarray]:
        """Return the correction, beta, the zero point, and the speeds that they leave, with their variances."""
        tuning, direction = self.tuning, groups.direction[known]
        # In the logarithm, the errors are Gaussian and give no bias at a known redshift.
        speed = HUBBLE * (
            groups.by_redshift[known] - distance * (1 + groups.log_measured[known] - np.log(distance))
        )
        variance = (
            (HUBBLE * distance) ** 2 / groups.weight[known]
            + tuning.thermal_scatter**2
            + groups.variance[known]
        )
        linear, expansion = radial(unit_flow, tuning.linear.side, direction, distance), HUBBLE * distance
        terms = np.vstack(
            [
                tuning.linear.beta_error * linear,
                tuning.zero_point * expansion,
                tuning.indicators * expansion * shares,
                tuning.trend * expansion * shares * distance / 100,
            ]
        )
        speed -= tuning.linear.beta * linear
        correction, factors = fit_flow_and_terms(
            direction * distance[:, None], speed, variance, terms, 2 * REACH, tuning.flow
        )
        speed -= factors @ terms + radial(correction, 2 * REACH, direction, distance)
        offset = np.average(factors[1:] @ terms[1:] / expansion, weights=expansion**2 / variance)
        return (
            correction,
            float(tuning.linear.beta + tuning.linear.beta_error * factors[0]),
            float(offset),
            speed,
            variance,
        )
