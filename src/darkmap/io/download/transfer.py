"""HTTP transfers that retry, resume, and keep credentials to their own host.

Messages name only the address that was asked for: one reached by a redirect may hold a signed token.
"""

import logging
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import requests
import urllib3

from darkmap.errors import InputError

ATTEMPTS = 6  # in a row that bring nothing new
FIRST_PAUSE, LONGEST_PAUSE = 5.0, 120.0  # seconds
TIMEOUT = 300.0  # seconds of silence; servers may take minutes to cut a subset
MOST_REDIRECTS = 5
BLOCK_BYTES = 2**20

log = logging.getLogger(__name__)


class TransientError(Exception):
    """A failure that another attempt may not meet."""


class UnavailableError(InputError):
    """The server does not have a file, or keeps failing to send it."""


def secret(variable: str, meaning: str) -> str:
    """Return a credential from the environment."""
    value = os.environ.get(variable, "").strip()
    if not value or not value.isprintable():
        raise InputError(f"Set the environment variable {variable} to {meaning}.")
    return value


def retrying[Result](url: str, attempt: Callable[[], Result], arrived: Callable[[], int]) -> Result:
    """Call `attempt` until it succeeds. The count of failures starts again whenever more has `arrived`."""
    failures, most = 0, arrived()
    while True:
        try:
            return attempt()
        except TransientError as error:
            cause = str(error)
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            cause = type(error).__name__  # its text may quote a redirect
        failures, most = 1 if arrived() > most else failures + 1, max(most, arrived())
        if failures >= ATTEMPTS:
            raise UnavailableError(
                f"{url} failed {ATTEMPTS} times, the last with {cause}. What has arrived is kept: run again later."
            )
        pause = min(FIRST_PAUSE * 2 ** (failures - 1), LONGEST_PAUSE)
        log.info("%s: %s; trying again in %g s", url, cause, pause)
        time.sleep(pause)


@contextmanager
def request(
    url: str, credentials: Mapping[str, str], headers: Mapping[str, str] | None = None
) -> Iterator[requests.Response]:
    """Yield the streamed answer. The headers `credentials` go only to the host of `url`, and only over HTTPS."""
    address = url
    for _ in range(MOST_REDIRECTS + 1):
        if credentials and urlsplit(address).scheme != "https":
            raise InputError(
                f"{url} is, or redirects to, an address without HTTPS, so no credentials were sent there."
            )
        own = urlsplit(address)[:2] == urlsplit(url)[:2]
        sent = {"Accept-Encoding": "identity", **(headers or {}), **(credentials if own else {})}
        with requests.get(
            address, headers=sent, stream=True, timeout=TIMEOUT, allow_redirects=False
        ) as response:
            if response.is_redirect:
                address = urljoin(address, response.headers["Location"])
                continue
            status = response.status_code
            if status in (401, 403) and own:
                raise InputError(
                    f"{url} refused the request (HTTP {status}). Check the account and its credentials."
                )
            if status in (400, 404, 410):
                raise UnavailableError(
                    f"{url} does not exist (HTTP {status}). Check the name, or fetch the files by hand."
                )
            if status not in (200, 206, 416):
                raise TransientError(f"HTTP {status}")
            yield response
            return
    raise TransientError("too many redirects")


def resumes_at(response: requests.Response, offset: int) -> bool:
    """Return whether an answer starts at `offset`, and not at the start of the file."""
    if response.status_code == 200:
        return False
    if not response.headers.get("Content-Range", "").startswith(f"bytes {offset}-"):
        raise TransientError("an answer with the wrong range")
    return True


def fetch(
    url: str, path: Path, verify: Callable[[Path], object], credentials: Mapping[str, str] | None = None
) -> None:
    """Download `url` unless `path` exists. The file gets its name once `verify` raises no InputError."""
    if path.exists():
        return
    # In a folder of its own the draft has its final name, which `verify` may need.
    draft = path.parent / ".arriving" / path.name
    version = draft.with_name(f"{path.name}.version")
    draft.parent.mkdir(parents=True, exist_ok=True)

    def arrived() -> int:
        return draft.stat().st_size if draft.exists() else 0

    def attempt() -> None:
        offset = arrived()
        headers = {"Range": f"bytes={offset}-"} if offset else {}
        if offset and version.exists() and version.read_text():
            headers["If-Range"] = version.read_text()
        with request(url, credentials or {}, headers) as response:
            if response.status_code != 416:  # which says that the draft is already whole
                with draft.open("ab" if resumes_at(response, offset) else "wb") as file:
                    version.write_text(
                        response.headers.get("ETag") or response.headers.get("Last-Modified", "")
                    )
                    while block := response.raw.read1(BLOCK_BYTES, decode_content=True):
                        file.write(block)
                if response.raw.length_remaining:
                    raise TransientError("a transfer that was cut short")
        try:
            verify(draft)
        except InputError as error:
            draft.unlink()
            raise TransientError(f"a damaged file ({error})") from None

    retrying(url, attempt, arrived)
    draft.replace(path)
    version.unlink(missing_ok=True)
    log.info("Fetched %s", path)
