"""Five starlet planes and their PDFs, for each of several maps. Both sides share the maps among the cores."""

from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import islice

import numpy as np
from limits import moving
from scipy.ndimage import gaussian_filter
from timing import CORES, timed

TITLE, TOLERANCE, MAPS = "starlet and PDFs of a 2048^2 map", 2e-3, 12


def for_each_map(pdfs, pool):
    global kappa  # which the peer's processes inherit, and need not be sent
    kappa = (
        np.exp(3 * gaussian_filter(np.random.default_rng(0).standard_normal((2048,) * 2, np.float32), 2)) / 50
    )
    pdfs(0)
    with pool(CORES) as workers:
        seconds, found = timed(lambda: list(workers.map(pdfs, range(MAPS))))
    return seconds / MAPS, found[0]


def our_pdfs(_):
    from darkmap.fields.histograms import fine_histogram, rebinned, root_mean_square
    from darkmap.fields.starlet import starlet_planes

    fine = [fine_histogram(w, root_mean_square(w, w.size)) for w in islice(starlet_planes(kappa, 5), 5)]
    return rebinned(np.array(fine), np.ones(5), np.linspace(-5, 5, 101))


def peer_pdfs(_):
    from lenspack.image.transforms import starlet2d

    return np.array(
        [np.histogram(w, 100, 5 * w.std() * np.array([-1, 1]))[0] for w in starlet2d(kappa, 5)[:5]]
    )


def ours(folder, variant):
    return for_each_map(our_pdfs, ThreadPoolExecutor)


def peer(folder, variant):
    return for_each_map(peer_pdfs, ProcessPoolExecutor)


def limit(folder, variant):
    return moving(5 * 5 * 4 * 2048**2)  # each scale reads a map, writes two, and reads one of them twice
