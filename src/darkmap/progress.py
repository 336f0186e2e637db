"""Progress with the time left: a bar in a terminal, plain lines in a log."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator

from tqdm import tqdm

LOG_INTERVAL = 15.0  # seconds

log = logging.getLogger(__name__)


def progress[Item](items: Iterable[Item], label: str, total: int, *, done: int = 0) -> Iterator[Item]:
    """Yield the items, of which `done` out of `total` were finished earlier."""
    if sys.stderr.isatty():
        yield from tqdm(items, desc=label, total=total, initial=done, leave=False)
        return
    start = reported = time.monotonic()
    for count, item in enumerate(items, 1):
        yield item
        now = time.monotonic()
        if now - reported >= LOG_INTERVAL:
            reported = now
            left = (now - start) / count * (total - done - count)
            log.info("%s: %d of %d, %s left", label, done + count, total, tqdm.format_interval(left))
