"""Whether one text follows from another: by our verifier, or by a user's own entailment model."""

from collections.abc import Sequence
from contextlib import suppress
from threading import Thread

from cok_agent.errors import ModelError
from cok_agent.models import ENTAILER, Entailer
from cok_agent.models.cache import once
from cok_agent.models.encoder import Encoder, TextTokenizer, converted
from cok_agent.models.verifier import Outcome, Pair, TrainedVerifier, Verifier, are_stages_converted


class HubEntailer:
    """A sequence classifier with an `entailment` label, from the Hugging Face hub or a folder."""

    def __init__(self, name: str) -> None:
        folder = converted(name, "classifier")
        self._tokenizer, self._encoder = TextTokenizer.load(folder), Encoder(folder)
        labels: list[str] = self._encoder.config["labels"]
        self._entails = [label.startswith(("entail", "support")) for label in labels]
        self._contradicts = [label.startswith(("contradict", "refute")) for label in labels]
        if not any(self._entails):
            raise ModelError(f"{name!r} has the labels {labels}: choose a model with an 'entailment' label.")

    def entail(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[float, float]]:
        if not pairs:
            return []
        rows = self._encoder.run(self._tokenizer.tokenize(pairs))
        return [(float(row[self._entails].sum()), float(row[self._contradicts].sum())) for row in rows]


class RememberingVerifier:
    """Any entailer as a verifier that is asked nothing twice. Rounds and votes repeat most of their claims."""

    def __init__(self, entailer: str | Entailer) -> None:
        self._entailer = entailer
        self._outcomes: dict[Pair, Outcome] = {}
        self._restated: dict[Pair, float] = {}

    def verify(self, pairs: Sequence[Pair]) -> list[Outcome]:
        if new := [pair for pair in dict.fromkeys(pairs) if pair not in self._outcomes]:
            self._outcomes.update(zip(new, self._ask(new), strict=True))
        return [self._outcomes[pair] for pair in pairs]

    def restates(self, pairs: Sequence[Pair]) -> list[float]:
        """Always by our own verifier, since a plain entailer has not learnt how graphs name their relations."""
        if new := [pair for pair in dict.fromkeys(pairs) if pair not in self._restated]:
            self._restated.update(zip(new, load_verifier().restates(new), strict=True))
        return [self._restated[pair] for pair in pairs]

    def _ask(self, pairs: list[Pair]) -> Sequence[Outcome]:
        model = load_entailer(self._entailer)
        if isinstance(model, Verifier):
            return model.verify(pairs)
        return [Outcome(*chances) for chances in model.entail([(pair.premise, pair.hypothesis) for pair in pairs])]


_load_trained = once(lambda _: TrainedVerifier())
_load_from_hub = once(HubEntailer)


def load_verifier() -> TrainedVerifier:
    """Loaded once for the process."""
    return _load_trained(ENTAILER)


def open_verifier_ahead() -> None:
    """Start to load it on another core, unless that would take a download."""

    def load() -> None:
        with suppress(ModelError):  # Its first use tries again, and reports the cause.
            load_verifier()

    if are_stages_converted():
        Thread(target=load).start()


def load_entailer(entailer: str | Entailer) -> Entailer:
    """The named model, loaded once for the process. The default one is our verifier. An object is returned as it is."""
    if not isinstance(entailer, str):
        return entailer
    return load_verifier() if entailer == ENTAILER else _load_from_hub(entailer)
