"""Text that is not English. The models cannot judge it, so only a word-for-word match supports it."""

from cok_agent.language.terms import Term
from cok_agent.language.words import STOP_WORDS, word_set
from cok_agent.models.lexicon import Lexicon

WARNING = "Part of the text is not in English, which the models need. It is supported only where it matches a source."

_LAST_LATIN_LETTER = "\u024f"
_MOSTLY = 0.6
_OTHER_SCRIPT = 1 / 3  # The share of words past which a text is not in Latin letters.
# Function words of the larger languages in Latin script, less those that are also English words.
_FUNCTION_WORDS = word_set(
    "der das und ist sind wurde wurden nicht ein eine einen mit von im zu auf fur dem den des "
    "le la les est sont une et du dans pas ete au aux pour avec ne "
    "el los las es fue una del por para en se que y il di che della nel non stato stata "
    "foi uma nao em da dos het een niet werd van och ar att inte og er ikke blev ble "
    "jest nie byl zostal je ja oli ei ve bir bu yang dan adalah"
)


def is_foreign(terms: list[Term], lexicon: Lexicon) -> bool:
    words = [term.word for term in terms if term.value is None]
    if sum(word.folded[:1] > _LAST_LATIN_LETTER for word in words) > _OTHER_SCRIPT * len(words):
        return True
    lower = [word for word in words if word.text.islower()]
    english = sum(word.folded in STOP_WORDS and len(word.folded) > 2 for word in words)
    foreign = sum(word.folded in _FUNCTION_WORDS or not word.text.isascii() for word in lower)
    unknown = sum(not lexicon.knows(word.folded, word.stem) for word in lower)
    return foreign + unknown >= max(2, len(lower) * _MOSTLY) and (foreign > english or (not english and unknown > 2))
