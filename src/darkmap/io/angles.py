"""Equatorial coordinates in the forms that tables give them."""

import numpy as np
import pandas as pd

from darkmap.errors import InputError
from darkmap.io.tables import MISSING, Sheet

SEXAGESIMAL = (
    r"^(?P<sign>[-+]?) *(?P<whole>\d{1,3})(?P<mark>[hd\N{DEGREE SIGN}: ]) *(?P<minutes>\d\d?(?:[.,]\d*)?)"
    r"(?:[m'\N{PRIME}: ] *(?:(?P<seconds>\d\d?(?:[.,]\d*)?)[s\"\N{DOUBLE PRIME}]?)?)?$"
)
DEGREES_IN = {"deg": 1.0, "rad": 180 / np.pi, "hour": 15.0}
QUOTES = str.maketrans("\N{RIGHT SINGLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}", "'\"")
PACKED = ("raj", "dej")  # the Extragalactic Distance Database's hhmmss.s and ddmmss
SPLIT = {"rah": ("rah", "ram", "ras"), "ded": ("ded", "dem", "des", "de-", "design")}  # as CDS has them


def read_angle(sheet: Sheet, name: str, *, hours: bool = False) -> pd.Series:
    """Return a column in degrees. With `hours` it is a right ascension, which is sexagesimal in hours."""
    text = (
        sheet.text(name)
        .str.translate(QUOTES)
        .str.replace("''", '"')
        .str.replace(r'([s"])(\.\d+)$', r"\2\1", regex=True)
    )
    unit = 15 if hours and sheet.units.get(name) != "deg" else 1
    if name in SPLIT and SPLIT[name][1] in sheet:
        whole, minutes, *seconds = (
            column
            for _, column in sheet.numbers(*(part for part in SPLIT[name][:3] if part in sheet)).items()
        )
        signs = next((sheet.text(sign) + text for sign in SPLIT[name][3:] if sign in sheet), text)
        if not hours and signs is text and not text.str.contains("[-+]").any():
            raise InputError(
                f"{sheet.path} has no sign of its declinations. Name that column DE-, or sign {name}."
            )
        return unit * _joined(
            sheet, name, signs, whole.abs(), minutes, seconds[0].fillna(0) if seconds else 0
        )
    if len(written := text[text.str.match(SEXAGESIMAL)]):
        if len(others := text.drop(written.index).loc[lambda rest: ~rest.str.lower().isin(MISSING)]):
            raise sheet.fault(
                name, others, "is not sexagesimal, as the other rows are", "Use one form throughout."
            )
        found = text.str.extract(SEXAGESIMAL)
        whole, minutes, seconds = (
            found[part].str.replace(",", ".").astype(float) for part in ("whole", "minutes", "seconds")
        )
        in_degrees = found["mark"].isin(["d", "\N{DEGREE SIGN}"])
        return np.where(in_degrees, 1, unit) * _joined(sheet, name, text, whole, minutes, seconds.fillna(0))
    values = sheet.numbers(name)[name]
    if name in PACKED and values.abs().max() > 360:
        size = values.abs()
        return unit * _joined(sheet, name, text, size // 10_000, size // 100 % 100, size % 100)
    if hours and name not in sheet.units and "deg" not in name and values.max() <= 24:
        raise InputError(
            f"{sheet.path}: no {name} exceeds 24, so it may be in hours or in degrees. "
            f"Name the column '{name} [hour]' or '{name} [deg]'."
        )
    return values * sheet.factor(name, DEGREES_IN)


def _joined(
    sheet: Sheet, name: str, signs: pd.Series, whole: pd.Series, minutes: pd.Series, seconds: pd.Series | int
) -> pd.Series:
    """The sign comes from the text, since that of -00 is lost in a number."""
    if (wrong := (minutes > 60) | (seconds > 60)).any():
        raise sheet.fault(name, sheet.text(name)[wrong], "has over 60 minutes or seconds", "Correct it.")
    return (whole + minutes / 60 + seconds / 3600) * np.where(signs.str.startswith("-"), -1, 1)
