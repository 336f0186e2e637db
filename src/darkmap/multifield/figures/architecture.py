"""Figure 7: the network's layers."""

from itertools import groupby
from pathlib import Path

from darkmap.io.store import read_document
from darkmap.learn.model_files import CARD
from darkmap.report.style import PAGE, figure

NOTES = {
    "paper": "Convolutions are followed by batch normalisation, but for the first, and by leaky units.",
    "statistics": "The inputs are fixed summaries of the map, such as its spectra, curvatures and peaks.",
    "pooled": "The mean of every channel at every scale (dashes) goes to the dense layers.",
}


def draw_architecture(*, model: Path, outputs: list[Path]) -> None:
    """Draw a box for each size of map, with the layers that give it and their channels."""
    card = read_document(model / CARD)
    kind, (first, *layers) = card["settings"]["network"]["architecture"], card["layers"]
    fixed = len(card["scaling"].get("summary_mean", ()))
    stages = [
        (first["side"], [first]),
        *((side, list(group)) for side, group in groupby(layers, lambda one: one["side"])),
    ]
    with figure(outputs, PAGE, 1.7, card.provenance) as page:
        axes = page.add_subplot(xlim=(-0.5, len(stages) - 0.5), ylim=(-1, 1))
        arrow = {"arrowstyle": "-|>", "linewidth": 0.6, "color": "0.2", "mutation_scale": 7}
        boxes = []
        for place, (side, group) in enumerate(stages):
            lines = [f"${side}^2$ pixels"] * (side > 1) + [
                f"{one['operation']}: {one['channels']}" for one in group
            ]
            colour = "0.92" if not place else "#cfe6f5" if side > 1 else "#fbdcc0"
            frame = {"boxstyle": "round,pad=0.3", "facecolor": colour, "linewidth": 0.5}
            boxes.append(
                axes.text(place, 0.3, "\n".join(lines), size=6.5, ha="center", va="center", bbox=frame)
            )
        last = len(stages) - 1
        links: list[tuple[int, int, dict[str, str]]] = [(place, place + 1, {}) for place in range(last)]
        curved = {"linestyle": "--", "connectionstyle": "arc3,rad=0.3"}
        links += [(place, last, curved) for place in range(1, last - 1) if kind == "pooled"]
        for start, end, style in links:
            ends = {"patchA": boxes[start].get_bbox_patch(), "patchB": boxes[end].get_bbox_patch()}
            axes.annotate("", (end, 0.3), (start, 0.3), arrowprops=arrow | style | ends, zorder=4)
        axes.set_title(
            f"The {kind} network, with {card['parameters']:,} weights. Numbers are channels.\n{NOTES[kind]}"
            + f" So do {fixed} fixed summaries." * (fixed > 0 and kind == "pooled")
        )
        axes.set_axis_off()
