"""Keeping a copy as private as what it was made from."""

import stat
from collections.abc import Iterable
from pathlib import Path


def narrow(path: Path, sources: Iterable[Path]) -> None:
    """Take `path` away from its group, and from everyone else, unless they can read all of `sources`."""
    status = path.stat()
    mode = stat.S_IMODE(status.st_mode)
    for source in map(Path.resolve, sources):
        # A folder that also holds `path` guards both alike.
        gates = [(folder, stat.S_IXOTH) for folder in source.parents if folder not in path.resolve().parents]
        for gate, right in [(source, stat.S_IROTH), *gates]:
            found = gate.stat()
            if not found.st_mode & right:
                is_shared = found.st_gid == status.st_gid and found.st_mode & right << 3
                mode &= ~stat.S_IRWXO if is_shared else ~(stat.S_IRWXG | stat.S_IRWXO)
    if mode != stat.S_IMODE(status.st_mode):
        path.chmod(mode)
