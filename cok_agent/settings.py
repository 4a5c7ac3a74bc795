"""What a user can tune."""

from dataclasses import dataclass, replace
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, Self, get_args

from cok_agent.errors import InputError
from cok_agent.models import EMBEDDER, ENTAILER, RERANKER, Entailer

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

Section = Literal["known_entities", "unknown_entities", "triples", "explanation"]
Verification = Literal["support", "paper", "off"]
Markers = Literal["entity", "sentence"]
OnUnsupported = Literal["mark", "drop", "refuse"]

CHAIN: tuple[Section, ...] = ("triples", "explanation")


@dataclass(frozen=True, kw_only=True)
class Settings:
    gamma: float = 0.5
    """The weight of faithfulness in reliability; factuality has the rest."""
    theta: float = 0.75
    """The reliability at which a round is accepted. At or below gamma, a self-consistent invention passes."""
    rounds: int = 3
    """The most times that the model is asked one question."""
    votes: int = 1
    """How many chains each round samples. Above 1, they vote on the answer."""
    chunks: int = 8
    """The most chunks taken from the retriever. Documents given with the question are all kept."""
    require_filter: tuple[str, ...] = ()
    """Metadata keys, such as "user", that each run's `filter` must give. A run without them is refused."""
    facts: int = 10
    """The most facts shown in the first round."""
    small_model: bool | None = None
    """Whether the model gets few passages, and a graph's answer as a hint. None means only the embedded one."""
    prompt_words: int | None = None
    """The most words of documents in a prompt, and of conversation. None fits it to the model."""
    sections: tuple[Section, ...] = CHAIN
    """What the model writes before its answer. By default, a small model that has only documents writes nothing."""
    exemplars: str | PathLike[str] | None = None
    """A JSON file of worked examples, in place of the built-in ones."""
    sources_only: bool = True
    """Whether the model keeps to the sources, and the answer says what they leave open."""
    verification: Verification = "support"
    """How rounds are scored: by the support check, as the Chain-of-Knowledge paper does, or not at all."""
    embedder: str = EMBEDDER
    """A sentence-transformers model: its name on the Hugging Face hub, or a folder."""
    entailer: str | Entailer = ENTAILER
    """An entailment classifier: its name on the Hugging Face hub, a folder, or an object."""
    reranker: str = RERANKER
    """A cross-encoder that picks the chunks for a prompt with no room for all: its name on the hub, or a folder."""
    second_opinion: "str | BaseChatModel | None" = None
    """A chat model, named as for `create_cok_graph`, that judges only the claims that the verifier is unsure of."""
    markers: Markers = "entity"
    """Whether a marker follows each name and value, or each sentence."""
    on_unsupported: OnUnsupported = "mark"
    """Whether an answer that has a `[?]` is shown, shown without the doubted sentences, or withheld."""

    def __post_init__(self) -> None:
        for name in ("gamma", "theta"):
            if not 0 <= getattr(self, name) <= 1:
                raise InputError(f"{name} must lie between 0 and 1, not {getattr(self, name)!r}.")
        for name, least in (("rounds", 1), ("votes", 1), ("chunks", 0), ("facts", 0), ("prompt_words", 1)):
            value = getattr(self, name)
            if not (isinstance(value, int) and value >= least) and (name, value) != ("prompt_words", None):
                raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
        keys = self.require_filter
        if not (isinstance(keys, tuple | list) and all(isinstance(key, str) for key in keys)):
            raise InputError(f'require_filter must list metadata keys, as in ("user",), not {keys!r}.')
        judge = self.second_opinion
        if not (judge is None or hasattr(judge, "invoke") or (isinstance(judge, str) and judge.strip())):
            raise InputError(f"second_opinion must be a chat model, its name or None, not {judge!r}.")
        _require("markers", self.markers, get_args(Markers))
        _require("on_unsupported", self.on_unsupported, get_args(OnUnsupported))
        _require("verification", self.verification, get_args(Verification))
        for section in self.sections:
            _require("Each of sections", section, get_args(Section))

    @classmethod
    def paper(cls, **changes: Any) -> Self:
        """Chain-of-Knowledge as published: no facts in the first round, cosine, exact match and then TransR."""
        return replace(cls(facts=0, sources_only=False, verification="paper"), **changes)


def _require(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def or_default(settings: Settings | None) -> Settings:
    if not isinstance(settings, Settings | None):
        raise InputError(f"settings must be a cok_agent.Settings, not a {type(settings).__name__}.")
    return settings or Settings()
