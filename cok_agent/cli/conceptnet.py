"""Fetching ConceptNet's dump, since its API is down."""

import os
from collections.abc import Callable
from pathlib import Path

import httpx
from filelock import FileLock

from cok_agent.errors import UnreachableError
from cok_agent.models.cache import cache_folder

CONCEPTNET = "https://s3.amazonaws.com/conceptnet/downloads/2019/edges/conceptnet-assertions-5.7.0.csv.gz"


def download_conceptnet(progress: Callable[[int, int], None]) -> Path:
    """The dump, in the cache. `COK_CONCEPTNET_URL` names a mirror. `progress` gets the bytes done and in all."""
    url = os.environ.get("COK_CONCEPTNET_URL") or CONCEPTNET
    target = cache_folder() / "downloads" / CONCEPTNET.rpartition("/")[2]
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        if not target.exists():
            try:
                _resume(url, Path(f"{target}.partial"), progress).rename(target)
            except httpx.HTTPError as error:
                cause = f"HTTP {error.response.status_code}" if isinstance(error, httpx.HTTPStatusError) else error
                raise UnreachableError(
                    f"ConceptNet's dump could not be downloaded ({cause}): run this again to go on where it stopped."
                ) from error
    return target


def _resume(url: str, part: Path, progress: Callable[[int, int], None]) -> Path:
    done = part.stat().st_size if part.exists() else 0
    headers = {"Range": f"bytes={done}-", "Accept-Encoding": "identity"}
    with httpx.stream("GET", url, headers=headers, timeout=30, follow_redirects=True) as response:
        if done and response.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
            return part
        response.raise_for_status()
        if response.status_code != httpx.codes.PARTIAL_CONTENT:
            done = 0
        total = done + int(response.headers.get("Content-Length", 0))
        with part.open("ab" if done else "wb") as file:
            for chunk in response.iter_raw():
                done += file.write(chunk)
                progress(done, total)
    return part
