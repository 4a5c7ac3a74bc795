"""Kills, a second writer and a full disk, against each command that stores data."""

import random
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from tools.endurance.writers import Writer, writers
from tools.speed import seconds

_LARGEST_DISK = 200 << 20


def kills(data: Path, scratch: Path, count: int) -> Iterator[str]:
    chance = random.Random(0)
    with writers(data, scratch, scratch) as all_writers:
        for writer in all_writers:
            usual, landed = seconds(_finish, writer, 0), 0
            for number in range(1, count + 1):
                before = writer.stored()
                landed += kill(writer.command(number), writer.path, number, usual, chance)
                _recover(writer, number, before)
            yield f"{writer.name}: {count} kills, {landed} before it had ended. Nothing lost."


def kill(command: list[str | Path], target: Path, number: int, usual: float, chance: random.Random) -> bool:
    """Whether it was still running. Even kills come at any moment. Writes are brief, so the odd ones wait for one."""
    size = _size(target)
    with _start(command) as process:
        while number % 2 and process.poll() is None and _size(target) <= size:
            time.sleep(0.0002)
        time.sleep(chance.uniform(0, 0.01 if number % 2 else usual))
        process.kill()
    return process.returncode < 0


def two_writers(data: Path, scratch: Path) -> Iterator[str]:
    """Starting with no file, so that both try to create it."""
    with writers(data, scratch, scratch) as all_writers:
        for writer in all_writers:
            for first in range(0, 10, 2):
                processes = [_start(command) for command in list(map(writer.command, (first, first + 1)))]
                assert [process.wait() for process in processes] == [0, 0]
            together = writer.stored()
            for file in _files(writer.path):
                file.unlink()
            for number in range(10):
                _finish(writer, number)
            assert writer.stored() == together
            yield f"{writer.name}: five pairs at once stored the same as ten runs in turn."


def full_disk(data: Path, scratch: Path, disk: Path | None) -> Iterator[str]:
    if disk is None or shutil.disk_usage(disk).total > _LARGEST_DISK:
        yield "not tried: name a folder on a small file system with --disk."
        return
    with tempfile.TemporaryDirectory(dir=disk) as folder, writers(data, scratch, Path(folder)) as all_writers:
        for writer in all_writers:
            _finish(writer, 0)
            for number, room in enumerate((0, 16_000, 64_000, 128_000), 1):
                before, filler = writer.stored(), Path(folder, "filler")
                filler.write_bytes(bytes(shutil.disk_usage(disk).free - room))
                failed = subprocess.run(writer.command(number), capture_output=True, text=True)
                filler.unlink()
                assert failed.returncode == 1 and "space" in failed.stderr and "Traceback" not in failed.stderr, failed
                _recover(writer, number, before)
            yield f"{writer.name}: nothing lost with 0 to 128 KB free. {failed.stderr.splitlines()[-1]}"
            for file in _files(writer.path):
                file.unlink()


def _recover(writer: Writer, number: int, before: dict[str, object]) -> None:
    """What was stored is still there, and each part that the broken run left is as a whole run writes it."""
    left = writer.stored()
    _finish(writer, number)
    after = writer.stored()
    assert before.items() <= left.items() <= after.items() and len(before) < len(after)


def _start(command: list[str | Path]) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def _finish(writer: Writer, number: int) -> None:
    subprocess.run(writer.command(number), check=True, capture_output=True)


def _files(path: Path) -> list[Path]:
    return list(path.parent.glob(f"{path.name}*"))


def _size(path: Path) -> int:
    """Of the file and its journals."""
    try:
        return sum(file.stat().st_size for file in _files(path))
    except FileNotFoundError:  # A journal came and went.
        return _size(path)
