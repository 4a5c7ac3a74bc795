"""The markers and source lists that a model wrote itself. They prove nothing, so they are left out."""

import re

from cok_agent.language.prose import ADDRESS, LINK_DEFINITION, Range, find_code, find_links, merged
from cok_agent.language.words import tokenize

_WORD = r"(?:source|doc(?:ument)?|passage|ref(?:erence)?|context|chunk|fact|triple|citation|cite|excerpt|web)s?"
_LABEL = rf"(?:{_WORD}[ _:#]{{0,2}}(?:id )?)"
_NUMBERS = rf"\d{{1,3}}(?:(?: ?[,，、;&–-] ?|,? and ){_LABEL}?\d{{1,3}}){{0,20}}(?:, pp?\. ?[\d–-]{{1,9}})?"
_MARKER = (
    rf"(?:\[\[?\^?{_LABEL}?{_NUMBERS}\^?\]\]?\([^()\s]{{0,500}}\)|\[\[{_NUMBERS}\]\]"
    rf"|\\?\[ ?(?:\^?(?:{_LABEL}|[SD](?=\d))?{_NUMBERS}\^?|\?|\^[\w-]{{1,30}}"
    rf"|citation needed|{_WORD}: [^\[\]\n]{{1,200}}) ?\\?\]"
    rf"|\( ?(?:see:? |from |according to |{_WORD}: )?(?:{_LABEL}{_NUMBERS}|sources?: [^()\n]{{1,200}}) ?\)"
    rf"|【[^【】\n]{{1,80}}】|［{_NUMBERS}］|<sup>\[{_NUMBERS}\]</sup>|(?<=[a-z.,]{{4}})<sup>{_NUMBERS}</sup>"
    rf"|(?:(?<=[a-z]{{4}})|(?<=\w[.,]))[¹²³⁴⁵⁶⁷⁸⁹][⁰¹²³⁴⁵⁶⁷⁸⁹]?|\ue200[^\ue201]{{1,200}}\ue201)"
)
_MARKERS = re.compile(rf"(?:(?<=\S)[ \t]{{1,4}})?{_MARKER}(?:(?:, ?| )?{_MARKER})*+", re.I)
# "the interval [0, 1]" and "x = [1, 2]" are content.
_CONTENT = re.compile(r"(?:\b(?:interval|range|array|list|vector|set|returns?|is|are|in|of|to)|[=∈])$", re.I)

_TITLE = r"(?:sources?(?: used| cited)?|references?|citations?|works cited|bibliography|footnotes)"
_ENTRY = r"[ \t]*(?:[-*•+] |\d{1,3}[.)] |\[|【|https?://)[^\n]*"
_SOURCE_LIST = re.compile(
    rf"^[ \t]*(?:#+ )?[*_]{{0,2}}{_TITLE}[*_]{{0,2}}(?:\[\d+\])?"
    rf"(?:(?::[*_]{{0,2}}[ \t]*\S[^\n]*|:?[*_]{{0,2}}[ \t\r]*$)"
    rf"(?:\s*\n{_ENTRY})*+)"
    rf"|^[ \t]*\[\^?[\w-]{{1,30}}\]:[^\n]*|(?<=[.!?] ){_TITLE}: (?:\[\d|https?://)[^\n]*",
    re.I | re.M,
)
_REFERENCE_LINK = re.compile(r"\[[^\W\d][^\[\]\n]{0,200}\]\[(?P<name>[\w-]{1,30})\]")
_CITES = re.compile(rf"\b(?:(?:19|20)\d\d|(?i:{_WORD})|pp?\.|page|section)\b|[\"“]|\[\d|[A-Z]\w+ (?:of |the )*[A-Z]")
_CLOSING_LIST = re.compile(r"(?<=\S)[ \t\r]*+\n\s*\n(?:[ \t]*\[\d{1,3}\] [^\n]*+\s*+)++\Z")


def find_written(answer: str) -> list[Range]:
    """The ranges to leave out of an answer, in order and apart, each with the space before it."""
    code, links = find_code(answer), find_links(answer)
    lists = [_with_space(answer, *match.span()) for match in _SOURCE_LIST.finditer(answer)]
    lists += [match.span() for match in _CLOSING_LIST.finditer(answer)]
    protected = bytearray(len(answer) + 1)
    for start, end in code + _reference_links(answer):
        protected[start:end] = b"\1" * (end - start)
    found = [(start, end) for start, end in lists if not protected[end - 1] and answer[:start].strip()]
    found = [(start, end) for start, end in found if not _is_prose(answer[start:end])]
    for start, end in links:  # A link's start stays open, since a marker may itself be a link.
        protected[start + 1 : end] = b"\1" * (end - start - 1)
    for match in _MARKERS.finditer(answer):
        start, end = match.span()
        is_content = "," in match[0] and "]," not in match[0] and _CONTENT.search(answer, max(0, start - 10), start)
        if not protected[end - len(match[0].lstrip())] and not is_content and not answer.startswith("(http", end):
            opens_line = start == 0 or answer[start - 1] == "\n"
            found.append((start, end + (opens_line and answer[end : end + 1] == " ")))
    return merged(found)


def _reference_links(answer: str) -> list[Range]:
    """Links written as `[words][1]`, and the lines that give their addresses."""
    definitions = {match["name"]: match.span() for match in LINK_DEFINITION.finditer(answer)}
    uses = [match for match in _REFERENCE_LINK.finditer(answer) if match["name"] in definitions]
    return [span for match in uses for span in (match.span(), definitions[match["name"]])]


def _is_prose(listed: str) -> bool:
    """Whether a footnote or a list under "References" ends as a plain sentence does, and so names no source."""
    last = listed.strip().rpartition("\n")[2]
    plain_words = sum(not word.is_content for word in tokenize(last))
    return last.endswith(".") and plain_words > 0 and not (ADDRESS.search(listed) or _CITES.search(last))


def _with_space(text: str, start: int, end: int) -> Range:
    before = text[max(0, start - 20) : start]
    return start - len(before) + len(re.sub(r"\s*(?:\n-{3,}\s*)?$", "", before)), end
