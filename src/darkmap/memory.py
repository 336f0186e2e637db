"""Refusing, before allocation, what cannot fit."""

import os

from darkmap.errors import InputError


def require_memory(needed: float, what: str, remedy: str) -> None:
    """Raise unless the machine has `needed` bytes of memory."""
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if needed > installed:
        raise InputError(
            f"{what} needs {needed / 1e9:,.0f} GB of memory, and this machine has {installed / 1e9:.0f} GB. {remedy}"
        )
