"""How figures name parameters and fields."""

SYMBOLS = {
    "Omega_m": r"$\Omega_\mathrm{m}$",
    "sigma_8": r"$\sigma_8$",
    **{f"A_{name}": rf"$A_\mathrm{{{name}}}$" for name in ("SN1", "SN2", "AGN1", "AGN2")},
}
SURFACE, SPEED = r"$h\,M_\odot\,$Mpc$^{-2}$", "km/s"
UNITS = {
    **dict.fromkeys(("Mgas", "Mcdm", "Mstar", "Mtot", "HI"), SURFACE),
    **dict.fromkeys(("Vgas", "Vcdm"), SPEED),
    "T": "K",
    "P": r"$h^2 M_\odot$(km/s)$^2$kpc$^{-3}$",
    "ne": r"$h\,$cm$^{-3}\,$Mpc",
    "B": "G",
}


def symbol(parameter: str) -> str:
    """Return a parameter's symbol, or its name as plain text."""
    return SYMBOLS.get(parameter, parameter.replace("$", r"\$"))


def log_label(field: str) -> str:
    """Return the label of a field's colour bar."""
    return rf"$\log_{{10}}$ {field}" + (f" [{UNITS[field]}]" if field in UNITS else "")
