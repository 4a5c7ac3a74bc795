"""Where a clause's verb stands, told from word forms and neighbours. A parser would cost more than the check."""

from collections.abc import Sequence

from cok_agent.language.words import AUXILIARIES, DETERMINERS, PREPOSITIONS, Word, word_set

IRREGULAR_PAST = word_set(
    "became began broke brought built bought caught chose came cost cut drew drank drove ate fell felt fought flew "
    "found froze got gave went grew heard held hit kept knew led left lent lost made meant met paid put rode rose ran "
    "said saw sought sold sent set shot sang sank sat slept spoke spent stood stole struck took taught told thought "
    "threw wore won wrote born begun broken chosen done drawn driven eaten fallen given gone grown hidden known seen "
    "shown spoken stolen sung sunk taken thrown worn written borne run flown broadcast overcame beaten"
)
_PRESENT = word_set(
    "accepts allows appears belongs carries causes comes connects consists contains costs covers depends employs ends "
    "features flies gives goes helps holds includes involves keeps lasts leads lies lives makes means measures needs "
    "occurs offers opens operates owns plays produces provides receives reduces refers remains requires runs says "
    "seats sells serves shows spans stands starts supports takes uses weighs works"
)
_BEFORE_NOUNS = DETERMINERS | PREPOSITIONS | {"'s"}
_AFTER_NOUNS = PREPOSITIONS | word_set("and or that which who whose where")
_BEFORE_PHRASES = word_set("after before over under above below behind beside near against inside outside plus")
_QUANTIFYING = word_set("all only half twice almost days weeks hours times")
_SPEAKERS = word_set("i we you they")
_OPENING_CLAUSES = word_set("if when whenever unless once while because as and but so then")
_SUBJECTS = word_set("he she it they who which")
_CLIPPED = word_set("'s 're 'm 've 'll 'd")
_SHORTEST_PARTICIPLE = 4  # Letters, which rules out "red" and "bed".


def is_participle(word: Word) -> bool:
    regular = (
        word.folded.endswith("ed") and not word.folded.endswith("eed") and len(word.folded) >= _SHORTEST_PARTICIPLE
    )
    return word.text.islower() and word.folded != "hundred" and (regular or word.folded in IRREGULAR_PAST)


def is_verb(words: Sequence[Word], index: int) -> bool:
    """Whether this word looks like the verb of a clause."""
    word = words[index]
    if word.folded in AUXILIARIES:
        return not word.text.istitle() or index == 0
    before = words[index - 1] if index else None
    if word.folded in _CLIPPED and before and before.folded in _SUBJECTS | _SPEAKERS:
        return True
    if not word.text.islower() or (before and before.folded in _BEFORE_NOUNS and index > 1):
        return False
    if is_participle(word) or word.folded in _PRESENT:
        return True
    # "If you lose it", but not "gives you access"
    if before and before.folded in _SPEAKERS and (index == 1 or words[index - 2].folded in _OPENING_CLAUSES):
        return True
    after = words[index + 1].folded if index + 1 < len(words) else ""
    opens_object = (after in DETERMINERS and after != "that") or after[:1].isdigit()
    # "Members get a discount"
    if before and before.is_content and before.folded.endswith("s") and after in ("a", "an", "the"):
        return word.is_content and not word.folded.endswith(("ing", "ly")) and word.folded not in _BEFORE_PHRASES
    follows_subject = before is not None and before.folded in _SUBJECTS
    # "The clerk signs permits": a plural seldom stands between a noun and another bare word.
    follows_noun = index > 1 and words[0].folded in DETERMINERS and words[index - 1].is_content
    is_between = follows_noun and after.isalpha() and after not in _AFTER_NOUNS and not is_verb(words, index + 1)
    return word.is_content and word.folded.endswith("s") and (opens_object or follows_subject or is_between)


def takes_object(text: str, words: Sequence[Word], index: int) -> bool:
    """Whether an object follows the word at once: "Report it", "staff get 27 days", "it reads `setup.toml`"."""
    word, following = words[index], words[index + 1]
    gap = text[word.end : following.start]
    if not word.is_content or word.folded in _BEFORE_PHRASES | _QUANTIFYING or gap not in (" ", " `"):
        return False
    has_subject = index > 0 and words[index - 1].is_content and word.text.islower()
    if word.folded.endswith(("ing", "ly")) or not (index == 0 or has_subject):
        return False
    is_object = gap == " `" or following.folded in (DETERMINERS - {"that", "each"}) | {"it", "them"}
    return is_object or (has_subject and following.text[0].isdigit())


def find_verb(words: Sequence[Word]) -> int | None:
    """The position of the first verb after the first word."""
    return next((index for index in range(1, len(words)) if is_verb(words, index)), None)
