"""A package's names, each imported on first use."""

from collections.abc import Callable
from importlib import import_module


def importer(package: str, homes: dict[str, list[str]]) -> Callable[[str], object]:
    """The package's `__getattr__`. `homes` lists the names that each of its modules gives."""

    def find(name: str) -> object:
        for module, names in homes.items():
            if name in names:
                return getattr(import_module(f"{package}.{module}"), name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
