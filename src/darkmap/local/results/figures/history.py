"""Training and validation loss by epoch."""

import math
from pathlib import Path

from darkmap.local.network.card import read_card
from darkmap.report.style import PAGE, figure


def draw_history(*, models: list[Path], outputs: list[Path]) -> None:
    """Draw a panel for each model, since their losses differ in kind."""
    cards, records = zip(*map(read_card, models))
    columns = min(len(cards), 3)
    rows = math.ceil(len(cards) / columns)
    with figure(outputs, PAGE * max(columns, 1.5) / 3, 2.2 * rows, records[0]) as page:
        for index, (folder, card) in enumerate(zip(models, cards), 1):
            axes = page.add_subplot(rows, columns, index, title=folder.name, xlabel="Epoch", ylabel="Loss")
            for kind in ("training", "validation"):
                points = [(row["epoch"], row[f"{kind}_loss"]) for row in card.history]
                axes.plot(*zip(*points), marker="." if len(points) < 30 else "", label=kind.capitalize())
            axes.locator_params("x", integer=True)
            axes.legend()
