"""Names as the figures show them."""

CLASSES = {
    "LCDM": r"$\Lambda$CDM",
    "fR": "$f(R)$\n0 eV",
    "fR_0.1eV": "$f(R)$\n0.1 eV",
    "fR_0.15eV": "$f(R)$\n0.15 eV",
}


def class_label(name: str) -> str:
    """Return a model's label. A user's name stays plain text."""
    return CLASSES.get(name, name.replace("$", r"\$"))


def noise_label(noise: float) -> str:
    """Return a noise level's label."""
    return rf"$\sigma_\mathrm{{noise}} = {noise:g}$" if noise else "No noise"
