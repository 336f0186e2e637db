"""What may be asked about the surroundings of an object."""

from collections.abc import Sequence
from dataclasses import dataclass

from darkmap.errors import InputError
from darkmap.fields.nested import least_scale
from darkmap.local.maps.folder import MapFolder

WEB_TYPES = ("void", "sheet", "filament", "knot")  # by the number of axes along which matter collapses
WIDEST_APERTURE = 30.0  # degrees


def smoothed_name(scale: float, unit: str = "mpch") -> str:
    """Return the column of the density at a smoothing scale."""
    return f"density_{scale:g}{unit}"


@dataclass(frozen=True)
class Environment:
    """What is asked of each object, besides the density and the flow at its place."""

    smoothing: Sequence[float] = ()
    """Deviations of Gaussians, in Mpc/h."""
    web: float | None = None
    """The same for the cosmic web."""
    aperture: float | None = None
    """The radius of a cone, in degrees."""

    def __bool__(self) -> bool:
        return bool(self.smoothing) or self.web is not None or self.aperture is not None

    def require_possible(self, found: MapFolder) -> None:
        """Refuse what a map cannot answer."""
        finest, largest = found.levels[-1], found.nested[0]
        least, most = least_scale(finest.side, len(finest.density)), largest.side / 4
        for scale in (*self.smoothing, *([] if self.web is None else [self.web])):
            if not least < scale <= most:
                raise InputError(
                    f"This map cannot be smoothed by {scale:g} Mpc/h. Give {1.01 * least:.3g} to {most:g}."
                )
        if self.aperture is not None and not 0 < self.aperture <= WIDEST_APERTURE:
            raise InputError(
                f"An aperture of {self.aperture:g} degrees is not above 0 and up to {WIDEST_APERTURE:g}."
            )
        if not found.samples and (self.web or self.aperture):
            raise InputError(
                f"{found.folder} has no posterior samples, which the cosmic web and the J factor need. "
                "Make the map with darkmap predict, and its default --samples."
            )
