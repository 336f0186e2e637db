"""Finding maps by a pattern such as /data/{model}/{sight}/kappa_z{z}.fits."""

import glob
import re
from collections.abc import Sequence
from pathlib import Path

from darkmap.errors import InputError

PLACES = ("model", "sight", "z", "plane", "box")
_TOKENS = re.compile(r"(\{\w*\}|\*)")


def places(pattern: str) -> set[str]:
    """Return the names in braces."""
    return {token[1:-1] for token in _TOKENS.findall(pattern) if token != "*"}


def matches(pattern: str, models: Sequence[str] | None = None) -> dict[Path, dict[str, str]]:
    """Return each file that fits, with the text at each of the pattern's places."""
    found = _fitting(pattern, models, "?")
    for path, names in _fitting(pattern, models, "").items():
        if names != found[path]:
            raise InputError(
                f"{path} fits {pattern} in two ways, as {names} and as {found[path]}. "
                "Put more fixed text in the pattern, or name the models."
            )
    return found


def _fitting(pattern: str, models: Sequence[str] | None, lazy: str) -> dict[Path, dict[str, str]]:
    shapes = {
        "z": r"\d+(?:\.\d*)?",
        "model": "|".join(map(re.escape, sorted(models or (), key=len, reverse=True))),
    }
    parts, expression = _TOKENS.split(str(Path(pattern).expanduser())), ""
    for index, part in enumerate(parts):
        name = part[1:-1]
        if index % 2 == 0 or part == "*":
            expression += f"[^/]*{lazy}" if index % 2 else re.escape(part)
        else:
            first = parts.index(part) == index
            expression += f"(?P<{name}>{shapes.get(name) or '[^/]+' + lazy})" if first else f"(?P={name})"
    wildcard = "".join("*" if index % 2 else glob.escape(part) for index, part in enumerate(parts))
    found = (re.fullmatch(expression, path) for path in sorted(glob.glob(wildcard)))  # noqa: PTH207
    return {Path(match.string): match.groupdict() for match in found if match}


def files(pattern: str) -> list[Path]:
    """Return every file that fits."""
    return list(_fitting(pattern, None, ""))
