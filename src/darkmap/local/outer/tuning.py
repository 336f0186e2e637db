"""Every tuned number on which the outer level depends. Its card stores a copy. Units are those of `local.tuning`."""

from pydantic import Field

from darkmap.local.tuning import FlowTuning, GroupTuning
from darkmap.settings import Settings


class LinearTuning(Settings):
    """The Wiener filter of the galaxies."""

    side: float = 384.0
    cells: int = Field(64, ge=8, le=256)
    rounds: int = Field(3, ge=1, le=100)
    """In which groups are moved towards real space."""
    steps: int = Field(4, ge=1, le=1000)
    """Of the conjugate gradients, in each round."""
    shape: float = 0.17
    sigma_8: float = 0.95
    """Gamma and the amplitude of the galaxies' power spectrum (Bardeen et al. 1986)."""
    stochasticity: float = 2500.0
    """The noise power that adds to the shot noise, in (Mpc/h)^3. It damps the scales that are not linear."""
    beta: float = 0.4
    beta_error: float = 0.04
    least_weight: float = 6.0
    """What each galaxy counts for, beside its K luminosity."""


class SightTuning(Settings):
    """The posteriors along sight lines."""

    nodes: int = Field(56, ge=4, le=1000)
    span: float = 24.0
    core: float = 4.0
    """Nodes lie evenly within the core, and ever further apart out to the span."""
    fine_scale: float = 6.0
    """Of the structure whose infall is a feature."""
    candidates: int = Field(12, ge=2, le=100)
    """The nearest galaxies, whose groups may be a galaxy's own."""
    rich: int = 3
    """Members."""
    width: float = 0.25
    length: float = 0.9
    """Of a group of unit mass, on the sky and in redshift."""
    membership: float = 3.5
    """In those units."""


class OuterTuning(Settings):
    """The numbers that are fixed before training."""

    groups: GroupTuning = GroupTuning(
        least_ratio=0.18, ratio_slope=0.2, most_ratio=0.6, radius=0.55, window=4.0
    )
    linear: LinearTuning = LinearTuning()
    sight: SightTuning = SightTuning()
    flow: FlowTuning = FlowTuning(nodes=14, lengths=(12.0, 45.0), speeds=(45.0, 45.0), observer_speed=120.0)
    """The prior of what the linear flow leaves."""
    thermal_scatter: float = 230.0
    """Of groups about the fitted flow."""
    least_completeness: float = 0.25
    """In light. Otherwise one distant galaxy would pass for a cluster."""
    zero_point: float = 0.1
    indicators: float = 0.025
    trend: float = 0.015
    """The priors of ln(distance): for all, for each kind of indicator, and for its change over 100 Mpc/h."""
    mass_unit: float = 10.0
    dispersion_unit: float = 200.0
    """Of the input channels."""
    clipping: float = 3.0
    """A distance that is more errors than this from the flow's counts for less."""
