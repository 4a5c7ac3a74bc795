"""Keeping a copy as private as what it was made from."""

import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def narrow(path: Path, sources: Iterable[Path]) -> None:
    """Take `path` away from its group, and from everyone else, unless they can read all of `sources`."""
    status = path.stat()
    mode = stat.S_IMODE(status.st_mode)
    files = {source.resolve() for source in sources} if mode & (stat.S_IRWXG | stat.S_IRWXO) else set()
    # A folder that also holds `path` guards both alike.
    folders = {folder for parent in {file.parent for file in files} for folder in [parent, *parent.parents]}
    gates = dict.fromkeys(folders - set(path.resolve().parents), stat.S_IXOTH) | dict.fromkeys(files, stat.S_IROTH)
    for gate, right in gates.items():
        with suppress(OSError):  # What can't be reached was not copied.
            found = gate.stat()
            if not found.st_mode & right:
                is_shared = found.st_gid == status.st_gid and found.st_mode & right << 3
                mode &= ~stat.S_IRWXO if is_shared else ~(stat.S_IRWXG | stat.S_IRWXO)
    if mode != stat.S_IMODE(status.st_mode):
        path.chmod(mode)
