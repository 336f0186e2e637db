"""Training and validation loss by epoch."""

import math
from pathlib import Path

from darkmap.io.store import read_document
from darkmap.learn.model_files import CARD
from darkmap.report.style import PAGE, figure


def draw_history(*, models: list[Path], outputs: list[Path]) -> None:
    """Draw a panel for each model, since their losses differ in kind."""
    cards = [read_document(folder / CARD) for folder in models]
    columns = min(len(cards), 3)
    rows = math.ceil(len(cards) / columns)
    with figure(outputs, PAGE * max(columns, 1.5) / 3, 2.2 * rows, cards[0].provenance) as page:
        for index, (folder, card) in enumerate(zip(models, cards), 1):
            axes = page.add_subplot(rows, columns, index, title=folder.name, xlabel="Epoch", ylabel="Loss")
            for kind in ("training", "validation"):
                points = [(row["epoch"], row[f"{kind}_loss"]) for row in card["history"]]
                axes.plot(*zip(*points), marker="." if len(points) < 30 else "", label=kind.capitalize())
            axes.locator_params("x", integer=True)
            axes.legend()
