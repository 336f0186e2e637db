"""Maps of the dark matter around the Milky Way, from simulations and galaxy catalogues."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from darkmap.local.api import Map

__version__ = "0.2.0"
__all__ = ["Map"]


def __getattr__(name: str) -> Any:
    """`Map` needs astropy and numba, for which `import darkmap` should not wait."""
    if name != "Map":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module("darkmap.local.api").Map


def __dir__() -> list[str]:
    return [*globals(), *__all__]
