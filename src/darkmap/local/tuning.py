"""Every tuned number on which a local model's predictions depend.

These are the defaults for a new training. A model's card stores its own copy, so a change here leaves stored
models alone. Lengths are in Mpc/h, speeds in km/s, masses in 1e12 Msun/h and luminosities in 1e10 Lsun.
"""

from pydantic import Field

from darkmap.settings import Settings


class CatalogTuning(Settings):
    """How a catalogue's rows become observed galaxies."""

    mass_to_light: float = 1.5
    """Stellar mass over B luminosity, in solar units."""
    nearest: float = 0.3
    """The least distance that a redshift gives."""
    least_error: float = 0.1
    """Of a modulus, in mag. It is the least in Cosmicflows-3."""
    zero_point_tolerance: float | None = 0.15
    """Magnitudes that are further than this from the training's scale are shifted to it. None leaves them."""


class GroupTuning(Settings):
    """The group finder. A group's mass-to-light ratio rises as a power of luminosities above 1, up to a limit."""

    least_ratio: float = 0.5
    ratio_slope: float = 0.35
    most_ratio: float = 2.0
    radius: float = 0.38
    """Projected, at unit mass."""
    radius_slope: float = 0.25
    """Below the virial 1/3, since a cluster's long window in redshift takes in more of the field."""
    dispersion: float = 75.0
    """At unit mass."""
    window: float = 3.3
    """The half-width of a group in redshift, in dispersions."""
    nearest: float = 3.0
    """Nearer than this, a redshift says too little about sizes and luminosities."""
    rounds: int = Field(12, ge=1, le=1000)


class FlowTuning(Settings):
    """The prior of the flow: gradients of two potentials, each with the covariance (1 + r^2 / length^2)^-1/2."""

    nodes: int = Field(16, ge=2, le=64)
    """Voxels a side. Data are averaged in cells of this size too, which bounds the cost."""
    lengths: tuple[float, float] = (6.0, 25.0)
    speeds: tuple[float, float] = (130.0, 220.0)
    """In each component."""
    observer_speed: float = 300.0


class DistanceTuning(Settings):
    """The distances and rough masses of groups."""

    reach: float = 0.875
    """Of the galaxies that are used, in sides of the cube, whose corners are at 0.866."""
    nearest: float = 0.01
    """The least distance of a group. A galaxy that was moved out to it would become brighter."""
    nearest_by_redshift: float = 3.0
    """A nearer group counts only if its distance is measured, since its redshift leaves its luminosity unknown."""
    shared_error: float = 0.05
    """The relative error of a distance that no number of members lowers: zero points and interlopers."""
    least_completeness: float = 0.02
    least_error: float = 1e-3
    """Of a modulus, in mag, so that exact mocks have finite weights."""
    hubble_scatter: float = 300.0
    """Of groups about the Hubble flow."""
    thermal_scatter: float = 110.0
    """About the true smooth flow."""
    fit_scatter: float = 130.0
    """About the fitted flow."""
    mass_per_galaxy: float = 0.06
    mass_per_light: float = 0.3
    mass_per_satellite: float = 0.7
    """Whether the catalogue lists it or not."""
    brightest: float = -22.5
    """The limit on M_B, so that a wrong magnitude or distance cannot make a cluster of one galaxy."""
    group_depth: float = 0.4
    dwarfs: bool = True
    """Whether a galaxy that is too faint for the counts, or has no magnitude, still gives its distance."""
    usual_colour: float = 2.6
    """B - K of a galaxy that lacks K."""
    clipping: float = 3.0
    """A member whose distance lies more errors than this from its group's is removed from it."""


class ChannelTuning(Settings):
    """The scaling of the input channels."""

    gain: float = 4.0
    """Counts N enter as log(1 + gain N)."""
    spread_points: int = Field(6, ge=1, le=100)
    """Along a galaxy's error bar."""
    precise_error: float = 0.5
    """The distance error at which a galaxy has half weight in the channel `precision`."""
    stellar_mass_h: float = 0.6774
    """Converts the stellar mass channel to Msun."""
    observer_mass: float = 1.0
    """The Milky Way's, which no catalogue lists."""
    galaxy_density: float = 0.1
    mass_density: float = 0.05
    """Both are typical values for each (Mpc/h)^3."""
    count_scales: tuple[float, ...] = (1.0, 2.0, 4.0)
    mass_scales: tuple[float, ...] = (1.5, 3.0)
    prior_count: float = 0.15
    """In each smoothing volume. Where nothing could be seen, it draws an overdensity to the mean."""
    least_ratio: float = 0.02
    """The floor of a smoothed density over its expected value."""


class InfallTuning(Settings):
    """The infall around each group."""

    radii: tuple[float, float] = (0.7, 4.0)
    """Between which its neighbours count."""
    speed: float = 150.0
    """The prior's standard deviation, at 1 Mpc/h."""
    least_mass: float = 0.7
    """Of the groups that are fitted."""
    local_scatter: float = 50.0
    """Of the observer's neighbours about their mean flow."""
    local_width: float = 0.5
    """Of the shells in which that is averaged."""


class Tuning(Settings):
    """The numbers that are fixed before training."""

    catalog: CatalogTuning = CatalogTuning()
    groups: GroupTuning = GroupTuning()
    flow: FlowTuning = FlowTuning()
    distances: DistanceTuning = DistanceTuning()
    channels: ChannelTuning = ChannelTuning()
    infall: InfallTuning = InfallTuning()
