"""Whether one text follows from another, by a natural language inference model."""

from collections.abc import Sequence

from cok_agent.errors import ModelError
from cok_agent.models import Entailer
from cok_agent.models.cache import once
from cok_agent.models.encoder import Encoder, converted


class HubEntailer:
    """A sequence classifier with an `entailment` label, from the Hugging Face hub or a folder."""

    def __init__(self, name: str) -> None:
        self._encoder = Encoder(converted(name, "classifier"))
        labels: list[str] = self._encoder.config["labels"]
        self._entails = [label.startswith(("entail", "support")) for label in labels]
        self._contradicts = [label.startswith(("contradict", "refute")) for label in labels]
        if not any(self._entails):
            raise ModelError(f"{name!r} has the labels {labels}: choose a model with an 'entailment' label.")

    def entail(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[float, float]]:
        if not pairs:
            return []
        rows = self._encoder.run(self._encoder.tokenize(pairs))
        return [(float(row[self._entails].sum()), float(row[self._contradicts].sum())) for row in rows]


class RememberingEntailer:
    """An entailer that is asked nothing twice. Rounds and votes repeat most of one another's claims."""

    def __init__(self, entailer: str | Entailer) -> None:
        self._entailer = entailer
        self._outcomes: dict[tuple[str, str], tuple[float, float]] = {}

    def entail(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[float, float]]:
        if new := [pair for pair in dict.fromkeys(pairs) if pair not in self._outcomes]:
            self._outcomes.update(zip(new, load_entailer(self._entailer).entail(new), strict=True))
        return [self._outcomes[pair] for pair in pairs]


_load = once(HubEntailer)


def load_entailer(entailer: str | Entailer) -> Entailer:
    """The named model, loaded once for the process. A user's own object is returned as it is."""
    return _load(entailer) if isinstance(entailer, str) else entailer
