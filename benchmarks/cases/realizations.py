"""`darkmap predict` with 1,000 realizations at 128^3, from the catalogue to the sky statistics.

darkmap runs the quickstart's network on the finer grid. The peer is histogramdd, the paper's network in stock layers
and map_coordinates, timed on one realization and scaled, with its interpolation shared perfectly among the cores.
The networks differ, so the cases `forward` and `shells` check the parts instead.
"""

import numpy as np
from cases import shells
from timing import CORES, LOCAL, ONEDNN, command_seconds, quickstart, timed

TITLE, TOLERANCE, PEER_SETTINGS = "1,000 realizations at 128^3", None, ONEDNN
COUNT = 1000


def prepare(folder, variant):
    from darkmap.io.provenance import checksum
    from darkmap.local.features.channels import Channels
    from darkmap.local.network.architectures import build_network
    from darkmap.local.network.card import write_card
    from darkmap.local.network.model import TrainedModel
    from darkmap.local.settings import Method
    from darkmap.settings import merge

    model = TrainedModel(quickstart(folder) / LOCAL / "models/fiducial")
    method = Method(**merge(model.method.plain(), {"cube": {"cells": shells.CELLS}}))
    network = build_network(Channels(model.card.model_copy(update={"settings": method})))
    network.set_weights(model.network.get_weights())
    network.save(folder / "model.keras")
    changes = {"settings": method, "checksum": checksum(folder / "model.keras")}
    write_card(folder, model.card.model_copy(update=changes), model.provenance)


def ours(folder, variant):
    sources = "--model", folder, "--catalog", quickstart(folder) / LOCAL / "catalog.ecsv"
    return command_seconds(
        "predict", *sources, "--samples", 0, "--realizations", COUNT, "-o", folder / "maps"
    ), []


def peer(folder, variant):
    from literal import literal_network, seeded

    network, rng = seeded(literal_network(shells.CELLS, 2, 128, 5)), np.random.default_rng(0)

    def cube():
        points, limits = rng.uniform(0, 1, (2000, 3)), [(0, 1)] * 3
        channels = [
            np.histogramdd(points, shells.CELLS, limits, weights=one)[0] for one in (None, points[:, 0])
        ]
        return 10 ** (4.5 * network.predict_on_batch(np.stack(channels, -1)[None])[0, ..., 0])

    density, lines = cube(), shells.coordinates()
    return COUNT * (timed(cube)[0] + timed(shells.columns, density, lines)[0] / CORES), []
