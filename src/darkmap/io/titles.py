"""The names and units of a table's columns, however they are spelled."""

import re

# The spellings of each unit, in lower case and without spaces, dots or brackets.
UNITS = {
    "deg": r"deg(rees?)?|\N{DEGREE SIGN}",
    "rad": r"rad(ians?)?",
    "hour": r"h|hr|hours?|hourangle",
    "mag": r"mag(nitude)?s?",
    "km/s": r"km/s(ec)?|kms-1",
    "m/s": r"m/s|ms-1",
    "mpc": r"mpc",
    "kpc": r"kpc",
    "pc": r"pc",
    "mpc/h": r"mpc/(little)?h|mpch-1|h-1mpc",
    "%": r"%|percent|pct",
    "J2000": r"j2000|[hd]+:?m+:?s+",  # no unit, but as harmless in a title
}


def plain_name(title: str) -> str:
    """Return a column's name in lower case, with underscores for spaces and without a unit in brackets."""
    return "_".join(split_unit(title)[0].lower().split())


def split_unit(title: str) -> tuple[str, str]:
    """Return a title without the known units in brackets at its end, and the last of them."""
    match = re.fullmatch(r"(.+)[\[(]([^\[\]()]+)[\])]\s*", title[:200])
    return (split_unit(match[1])[0], match[2]) if match and known_unit(match[2]) else (title, "")


def known_unit(text: str) -> str | None:
    """Return the key in `UNITS` of a spelling."""
    spelled = re.sub(r"[\s.^{}\[\]()\"]", "", text[:30].lower())
    return next((unit for unit, pattern in UNITS.items() if re.fullmatch(pattern, spelled)), None)
