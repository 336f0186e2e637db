"""The code in the manual's pages."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def blocks(name, language, heading=""):
    """Return the code of a page, or of one of its sections."""
    text = (DOCS / name).read_text()
    text = text.split(f"\n## {heading}")[1].split("\n## ")[0] if heading else text
    return re.sub(
        "results/(mine|quickstart)",
        "results/smoke",
        "".join(re.findall(rf"```{language}\n(.*?)```", text, re.S)),
    )
