"""Errors, sorted by who must act. Each message is one line that names the cause and the remedy."""


class CokError(Exception):
    """Any failure that the user can act on."""


class InputError(CokError, ValueError):
    """The caller gave a file, text or setting that cannot be used."""


class ModelError(CokError):
    """A model could not be fetched, loaded or reached."""


class UnreachableError(CokError):
    """A knowledge source is down or too slow, which is not the same as its knowing nothing."""


class ThresholdError(CokError):
    """A command worked, and what it found is past a threshold that the user set."""


class MissingExtraError(CokError, ImportError):
    """A feature needs packages that the base install leaves out."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(f'{feature} needs the {extra} extra: run pip install ".[{extra}]" in the cok-agent folder.')
