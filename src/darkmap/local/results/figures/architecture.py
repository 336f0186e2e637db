"""The network's layers, by resolution."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from darkmap.local.network.card import read_card
from darkmap.report.style import PAGE, figure


def draw_architecture(*, model: Path, outputs: list[Path]) -> None:
    """Draw the input, each convolution's output and the skip connections, as the model's card lists them."""
    card, provenance = read_card(model)
    layers = card.layers
    levels = [np.log2(layer["side"]) for layer in layers]
    bottom = int(np.argmin(levels))
    with figure(outputs, PAGE, 1.1 + 0.55 * np.ptp(levels), provenance) as page:
        axes = page.subplots()
        boxes = []
        for index, (layer, level) in enumerate(zip(layers, levels)):
            colour = "0.92" if index in (0, len(layers) - 1) else "#cfe6f5" if index <= bottom else "#fbdcc0"
            label = "\n".join(
                [*layer["operation"].split(", "), rf"{layer['channels']} $\times\,{layer['side']}^3$"]
            )
            frame = {"boxstyle": "round,pad=0.3", "facecolor": colour, "linewidth": 0.5}
            boxes.append(axes.text(index, level, label, size=7, ha="center", va="center", bbox=frame))
        links = [(first, second, "-") for first, second in pairwise(range(len(layers)))]
        # Only the paper's network hands its input to its last layer.
        unlinked = {levels[bottom]} | (
            {levels[0]} if card.settings.network.architecture != "paper" else set()
        )
        for level in set(levels) - unlinked:
            same = np.flatnonzero(np.array(levels) == level)
            links.append((int(same[same < bottom].max()), int(same[same > bottom].min()), "--"))
        for first, second, style in links:
            arrow = {
                "arrowstyle": "-|>",
                "linestyle": style,
                "linewidth": 0.6,
                "color": "0.2",
                "mutation_scale": 7,
            }
            arrow |= {"patchA": boxes[first].get_bbox_patch(), "patchB": boxes[second].get_bbox_patch()}
            axes.annotate("", (second, levels[second]), (first, levels[first]), arrowprops=arrow, zorder=4)
        axes.set(xlim=(-0.7, len(layers) - 0.3), ylim=(min(levels) - 0.5, max(levels) + 0.5))
        axes.set_title(
            f"The {card.settings.network.architecture} network, with {card.parameters:,} parameters. "
            "Boxes give channels $\\times$ voxels; dashes are skip connections."
        )
        axes.set_axis_off()
