"""A posterior's samples, in the files that GetDist reads, with their corner plot."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from darkmap.errors import InputError
from darkmap.io.atomic import atomic_files
from darkmap.io.provenance import Provenance
from darkmap.multifield.figures.corner import draw_corner
from darkmap.multifield.figures.labels import SYMBOLS
from darkmap.multifield.posterior import Posteriors, Prior
from darkmap.report.credit import credit

SAMPLES = 10_000
SUFFIXES = (".txt", ".paramnames", ".ranges", ".png")
MARK = "minus_log_posterior"  # in a chain's header
FLAGGED = "Flagged as unlike the training maps: do not trust this posterior."


def require_free(root: Path, table: Path | None) -> None:
    """Refuse a root whose files are anything but an earlier posterior's, or are to hold the `table` of results."""
    chain, *others = paths = [root.with_name(root.name + suffix) for suffix in SUFFIXES]
    earlier = all(path.is_file() for path in paths) and MARK.encode() in chain.read_bytes()[:10_000]
    for path in (chain, *others):
        if (path.exists() and not earlier) or (table and table.resolve() == path.resolve()):
            raise InputError(f"The posterior would overwrite {path}. Choose another folder for it.")


def write_chain(
    root: Path,
    posterior: Posteriors,
    prior: Prior,
    names: Sequence[str],
    flagged: bool,
    provenance: Provenance,
) -> None:
    """Write the files of one posterior, whose names are the root with each of `SUFFIXES`."""
    shares = posterior.draw(0, SAMPLES)
    samples, limits = prior.parameters(shares), prior.parameters(np.array([[0.0], [1.0]]))
    log_density = posterior.log_density(shares[:, None])[:, 0] - np.log(prior.most - prior.least).sum()
    log_density -= np.log(samples[:, prior.logarithmic]).sum(axis=1)
    words = [re.sub(r"\W", "_", name) for name in names]  # GetDist splits at spaces, and reads * as a mark
    labels = [SYMBOLS.get(name, word.replace("_", r"\_")).strip("$") for name, word in zip(names, words)]
    header = [credit(provenance), *[FLAGGED] * flagged, " ".join(["weight", MARK, *words])]
    files = [root.name + suffix for suffix in SUFFIXES]
    with atomic_files(root.parent, files) as draft:
        chain, paramnames, ranges, plot = (draft / name for name in files)
        np.savetxt(chain, np.c_[np.ones(SAMPLES), -log_density, samples], "%.7g", header="\n".join(header))
        paramnames.write_text("".join(f"{word}\t{label}\n" for word, label in zip(words, labels)))
        ranges.write_text(
            "".join(f"{word} {low:.7g} {high:.7g}\n" for word, low, high in zip(words, *limits))
        )
        draw_corner([plot], names, {FLAGGED if flagged else "": samples}, provenance)
