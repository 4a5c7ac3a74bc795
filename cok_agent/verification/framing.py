"""Words that claim nothing about the world: greetings, refusals and talk of the sources."""

import re

from cok_agent.language.prose import Range
from cok_agent.language.verbs import find_verb
from cok_agent.language.words import tokenize

_KINDS = (
    r"(?:passage|source|document|context|text|article|excerpt|snippet|reference|search result|evidence|triple|fact"
    r"|information|material|data|docs|documentation|handbook|manual|knowledge base|(?:knowledge )?graph)s?"
)
_NUMBERS = r"(?: (?:ID )?#?\d{1,2}(?:(?:,|,? and|,? or| &) (?:passage |source |document )?\d{1,2}){0,9})"
_GIVEN = r"(?:given|provided|available|retrieved|above|supplied|structured|first|second|third|last|other|three|two)"
_SOURCES = (
    rf"(?:(?:(?:the|these|this|your|my|all|both) (?:{_GIVEN} ){{0,2}}|{_GIVEN} ){_KINDS}{_NUMBERS}?"
    rf"|{_KINDS}{_NUMBERS}|passages|sources)(?: (?:provided|given|above|you provided|I have))?(?![\w-])"
)
_SAYS = (
    r"(?:say|state|mention|note|suggest|indicate|explain|describe|show|report|recommend|provide|discuss|highlight"
    r"|emphasi[sz]e|advise|list|confirm|believe|claim|add|reiterate|repeat|outline|specif(?:y|i)|agree)(?:s|es)?\b"
)
_ADVERB = r"(?:(?:also|further|still|all|both|however|clearly|explicitly|specifically|generally),? )"
_CREDIT = (
    r"(?:(?:based|drawing) (?:solely )?(?:on|upon)|according to|as per"
    r"|(?:as )?(?:stated|mentioned|described|noted|shown|explained|found|outlined) (?:in|by))"
)
_OPENINGS = (
    rf"(?:in|from) {_SOURCES}, ",
    rf"(?:{_SOURCES}|(?:one|another|some|other) (?:re)?sources?) {_ADVERB}?{_SAYS}(?! no)(?: that)?[:,]? ",
    rf"the (?:\w+ )?\w+ {_SAYS}[:,] (?=[\"“])",
    r"it(?: is|'s) (?:also )?(?:important to note|worth (?:noting|mentioning)) that |(?:please )?note that ",
    r"it (?:seems|appears) that |(?:so )?the (?:short |final |correct )?answer(?: to \w+ question)? is:? ",
    r"(?:let me \w+|thanks for asking|here(?: is|['’]s) the answer|step \d+|(?:passage|source) \d+"
    r"|answer|note|summary|tl;dr|a): ",
    r"(?:sure|of course|certainly|hello|hi|okay|ok|well|overall|in (?:summary|conclusion|short|addition)), ",
    r"(?:however|additionally|therefore|furthermore|moreover|finally|first(?:ly)?|second(?:ly)?|next), ",
)
_FRAME = re.compile(
    rf"\b(?<!not )(?<!ly ){_CREDIT} {_SOURCES}(?: (?:in|from) {_SOURCES})?,? ?"
    rf"|(?:^|(?<=[.!?:,] ))(?:{'|'.join(_OPENINGS)})"
    rf"|(?:(?<=passage)|(?<=passages)|(?<=source)|(?<=document)){_NUMBERS}\b(?![.,]\d)",
    re.I | re.M,
)
_COURTESY = re.compile(
    r"(?:hello|hi(?: there)?|hey|good (?:morning|afternoon|evening|luck|question|news)|sure(?: thing)?|of course"
    r"|certainly|okay|ok|great(?: question)?|thanks|thank you|goodbye|bye|no problem"
    r"|(?:I['’]m |I am )?sorry(?: (?:about|to hear) that| for the (?:trouble|confusion))?|oh no"
    r"|my pleasure|you(?:['’]re| are) (?:very )?welcome|(?:I )?hope (?:this|that) helps"
    r"|how (?:can|may) I help(?: you)?(?: today)?"
    r"|(?:please )?let me know if you (?:have|need) (?:any|more|further|other|anything)(?: \w+){0,3})\W*",
    re.I,
)
_NOT = r"(?:(?:do|does|did|could|can|am|is|are|was|were|has|have)(?: not|n['’]t)|cannot|can['’]t)"
_TELL = r"(?:answer|sa(?:y|id)|stat|mention|specif|provid|contain|includ|giv|cover|address|discuss|tell|indicat|offer)"
_REFUSAL = re.compile(
    rf"\b(?:I|we)(?: {_NOT}|['’]m not) (?:\w+ ){{0,2}}(?:know|find|answer|say|tell|determine|confirm|verify|sure)"
    rf"|\bI(?: {_NOT}|['’]m not) (?:\w+ ){{0,2}}(?:have|see|provide|help|locate|able|aware|certain)"
    rf"|\bI (?:found|have|see) no\b"
    rf"|(?:^|\b(?:I|it)(?: am|['’]m| was| is) |[,:] )(?:unable|impossible|not possible) to "
    rf"(?:answer|find|determine|provide|say|confirm|verify|locate)"
    rf"|\bit {_NOT} (?:\w+ly )?(?:mention|specify|say|explain)"
    rf"|\b(?:it|they|we|but) {_NOT} (?:provide|give|contain|have) "
    rf"(?:\w+ ){{0,2}}(?:information|instructions|details)"
    rf"|{_SOURCES} (?:{_NOT} (?:\w+ ){{0,2}}{_TELL}|{_TELL}\w* no(?:thing)?\b|(?:is|are) silent)"
    rf"|\b(?:no|not enough|insufficient) (?:\w+ ){{0,2}}(?:information|mention|details?|answer)\b"
    rf"|\b(?:none of|nothing in) {_SOURCES}|\b{_NOT} (?:\w+ ){{0,2}}(?:{_TELL}\w*|found|available) (?:in|by) {_SOURCES}"
    rf"|\b(?:not|n['’]t) (?:\w+ly )?(?:specified|stated|mentioned|known$|known\.)"
    rf"|\b(?:is|are) unknown\W*$|\bcannot be (?:determined|answered)"
    rf"|^{_SOURCES} only\b|^(?:unknown|unanswerable|not known|n/a)\W*$",
    re.I,
)
_TURN = re.compile(r"[,;]? (?:but|however,?|although|though|and|so) (?!wh|how|if)|; |(?P<quoted>\"[^\"]*\")", re.I)


def find_frames(text: str) -> list[Range]:
    """Phrases such as "According to the passages," that stand around a claim and are no part of it."""
    return [match.span() for match in _FRAME.finditer(text)]


def is_courtesy(sentence: str) -> bool:
    """Whether the sentence is plainly mere talk. The verifier tells the less plain ones."""
    return _COURTESY.fullmatch(sentence) is not None


def is_refusal(text: str) -> bool:
    return _REFUSAL.search(text) is not None


def split_refusal(text: str, start: int, end: int) -> list[Range]:
    """The sentence's refusal, if it has one, and then any claim beside it: "I can't say when, but Osei built it"."""
    if not is_refusal(text[start:end]):
        return []
    for turn in _TURN.finditer(text, start, end):
        if turn["quoted"]:
            continue
        left, right = (start, turn.start()), (turn.end(), end)
        for refusal, claim in ((left, right), (right, left)):
            is_claim = not is_refusal(text[slice(*claim)]) and find_verb(tokenize(text, *claim))
            if is_claim and is_refusal(text[slice(*refusal)]):
                return [refusal, claim]
    return [(start, end)]
