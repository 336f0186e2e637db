"""The base of every package's settings."""

from collections.abc import Mapping
from functools import reduce
from operator import or_
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Discriminator, StringConstraints, Tag

# Names become folders and Snakemake wildcards.
NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_.+-]*"
Name = Annotated[str, StringConstraints(pattern=f"^{NAME_PATTERN}$", max_length=80)]


class Settings(BaseModel):
    """Immutable settings that refuse unknown keys."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        validate_default=True,
    )

    def plain(self, *keys: str) -> dict[str, Any]:
        """Return the named settings, or all, as JSON types."""
        return self.model_dump(mode="json", include=set(keys) or None)


def merge(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Merge nested mappings, later ones winning key by key."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            below = merged.get(key)
            if isinstance(value, Mapping):
                value = merge(below if isinstance(below, Mapping) else {}, value)
            merged[key] = value
    return merged


def expand_models(
    models: Mapping[str, Any], recipes: Mapping[str, Any], shared: Mapping[str, Any], usual: str
) -> dict[str, Any]:
    """Lay each model's own keys over its recipe and the `shared` keys, or over the model that it is like."""
    expanded: dict[str, Any] = {}
    for name, own in models.items():
        if not isinstance(own, Mapping):
            if own is not None:  # null removes a model
                expanded[name] = own
        elif own.get("like") is None:
            expanded[name] = merge(recipes.get(str(own.get("recipe", usual)), {}), shared, own)
        elif not isinstance(base := expanded.get(str(own["like"])), Mapping):
            raise ValueError(f"models.{name}.like must name a model listed above it")
        elif own.get("recipe", base.get("recipe", usual)) != base.get("recipe", usual):
            raise ValueError(f"models.{name} sets both like and another recipe; keep one")
        else:
            expanded[name] = merge(base, own)
    return expanded


def one_of(usual: type[Settings], **marked: type[Settings]) -> Any:
    """Return a type that is the first of `marked` whose name is among the given keys, or else `usual`."""

    def kind(value: Any) -> str:
        given = value if isinstance(value, Mapping) else getattr(value, "__dict__", {})
        return f"<{next((marked[key] for key in marked if key in given), usual).__name__}>"

    tagged = (
        Annotated[option, Tag(f"<{option.__name__}>")] for option in dict.fromkeys([*marked.values(), usual])
    )
    return Annotated[reduce(or_, tagged), Discriminator(kind)]
