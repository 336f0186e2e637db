"""Settings of a built-in box."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from darkmap.settings import Settings

# Galaxies sit on particles, so a box needs several particles for each of them.
COARSEST_SPACING = 1.25  # Mpc/h


class Cosmology(Settings):
    """Flat LCDM. The defaults are those of IllustrisTNG."""

    omega_m: float = Field(0.3089, ge=0.05, le=1)
    omega_b: float = Field(0.0486, gt=0, lt=0.1)
    h: float = Field(0.6774, ge=0.4, le=1)
    n_s: float = Field(0.9667, ge=0.5, le=1.5)
    sigma_8: float = Field(0.8159, gt=0, le=2)

    @model_validator(mode="after")
    def _has_dark_matter(self) -> Self:
        if self.omega_b >= self.omega_m:
            raise ValueError("omega_b must be below omega_m")
        return self


class GalaxyPhysics(Settings):
    """How galaxies occupy haloes."""

    mass_scatter: float = Field(0.2, ge=0, le=1)
    """Scatter, in dex, of the stellar mass at a given halo mass."""
    light_scatter: float = Field(0.2, ge=0, le=1)
    """Mean scatter, in dex, of the luminosity at a given stellar mass."""
    satellites: float = Field(0.08, ge=0, le=0.2)
    """A in the number of satellites above mass m in a halo of mass M, A (M / m)^0.95."""
    void_density: float = Field(3.0, ge=0)
    """Density, over the mean, below which unresolved galaxies become rare."""
    velocity_bias: float = Field(1.0, ge=0, le=2)
    """Velocity of a satellite within its halo over that of the dark matter."""
    share: float = Field(1.0, gt=0, le=1)
    """Of the galaxies above M_B = -12, the heaviest share that is made. A smaller one allows fewer particles."""


class Universe(Settings):
    """One periodic box."""

    seed: int = Field(ge=0)
    """Seed of the initial conditions and of the galaxies."""
    box: float = Field(100.0, ge=10, le=2000)
    """Side in Mpc/h."""
    particles: int = Field(200, ge=16, le=1024)
    """Particles a side."""
    mesh_factor: int = Field(2, ge=1, le=4)
    """Cells of the force mesh for each particle spacing."""
    steps: int = Field(20, ge=1, le=1000)
    """Time steps from a = 0.05 to 1."""
    chunks: int = Field(4, ge=1, le=1000)
    """Files in the snapshot and in the group catalogue."""
    cosmology: Cosmology = Cosmology()
    galaxies: GalaxyPhysics = GalaxyPhysics()

    @model_validator(mode="after")
    def _resolves_galaxies(self) -> Self:
        if self.box / self.particles > (coarsest := COARSEST_SPACING / self.galaxies.share ** (1 / 3)):
            raise ValueError(f"particles must be at least box / {coarsest:.3g} to host the galaxies")
        return self


Flavour = Literal["thermal", "jets", "shells", "none"]


class Hypercube(Settings):
    """Small boxes that differ in their phases, cosmology and feedback, as those of CAMELS do."""

    flavour: Flavour = "thermal"
    """The stand-in for hydrodynamics. With none, there is only dark matter."""
    simulations: int = Field(300, ge=1, le=100_000)
    seed: int = Field(1, ge=0)
    """Of the parameters and phases. Suites with the same seed are twins."""
    box: float = Field(25.0, ge=5, le=1000)
    particles: int = Field(64, ge=16, le=512)
    mesh_factor: int = Field(2, ge=1, le=8)
    steps: int = Field(10, ge=1, le=1000)

    @property
    def title(self) -> str:
        """What figures and products call the suite."""
        gas = "N-body" if self.flavour == "none" else f"{self.flavour} stand-in for hydrodynamics"
        return f"darkmap built-in suite ({gas}, {self.particles}^3 particles)"


class Physics(Settings):
    """A model of gravity and neutrinos, with the expansion of LCDM."""

    f_r0: float = Field(0.0, ge=-1e-3, le=0)
    """Of Hu-Sawicki f(R) with n = 1. With 0, gravity is Einstein's."""
    neutrinos: float = Field(0.0, ge=0, le=1)
    """Their summed mass in eV."""


class Cones(Settings):
    """Light cones through boxes that have the same phases in every model."""

    seed: int = Field(1, ge=0)
    groups: int = Field(8, ge=3, le=10_000)
    """Of boxes. A line of sight crosses the boxes of one group only, and splits keep a group whole."""
    boxes: int = Field(2, ge=1, le=1000)
    """In a group. Every second one reverses the phases of the one before."""
    sights: int = Field(32, ge=1, le=100_000)
    """Lines of sight through each group."""
    box: float = Field(192.0, ge=50, le=2000)
    particles: int = Field(128, ge=16, le=1024)
    field: float = Field(5.0, gt=0, le=20)
    """Side of a map in degrees."""
    pixels: int = Field(256, ge=16, le=8192)
    redshifts: tuple[Annotated[float, Field(ge=0.1, le=4)], ...] = Field((0.5, 1.0, 1.5, 2.0), min_length=1)
    cosmology: Cosmology = Cosmology(omega_m=0.31345, omega_b=0.0481, h=0.6731, n_s=0.9658, sigma_8=0.847)

    @property
    def title(self) -> str:
        """What figures and products call the maps."""
        return f"darkmap built-in light cones ({self.box:g} Mpc/h, {self.particles}^3 particles)"
