"""An answer as the pieces that can be sent, dropped or repeated whole: sentences, table rows and blocks of code."""

import re
from collections.abc import Iterator, Sequence

from cok_agent.language.prose import Range
from cok_agent.language.sentences import split_sentences
from cok_agent.reasoning.blocks import ReplyBlock, read_blocks

_OPENING = re.compile(r"[ \t>]*(?:(?:[-*+]|\d{1,9}[.)]|#{1,6})[ \t]+)*")
_LEADS_IN = re.compile(r"[ \t>]*#.*|.*:[*_]*", re.DOTALL)
_PAIRED = re.compile(r"`+|\*\*")


def find_sentences(answer: str) -> list[Range]:
    """The sentences' ranges. The first of a list item or a heading includes its bullet or its hashes."""
    return [sentence for block in read_blocks(answer) for sentence in _sentences(answer, block)]


def without_sentences(answer: str, doubts: Sequence[Range]) -> str:
    """The answer without the sentences that these ranges touch, or the lead-ins that then lead nowhere."""
    if not doubts:
        return answer

    def is_sound(sentence: Range) -> bool:
        return not any(start < sentence[1] and sentence[0] < end for start, end in doubts)

    blocks = read_blocks(answer)
    texts = [_kept(answer, block, list(filter(is_sound, _sentences(answer, block)))) for block in blocks]
    for at in reversed(range(len(blocks) - 1)):
        if not texts[at + 1] and _LEADS_IN.fullmatch(texts[at]) and not _goes_on(texts[at], texts[at + 2 :]):
            last = _sentences(texts[at], ReplyBlock("prose", 0, len(texts[at])))[-1]
            texts[at] = texts[at][: last[0]].rstrip()
    return _rejoined(answer, blocks, texts)


def _rejoined(answer: str, blocks: Sequence[ReplyBlock], texts: Sequence[str]) -> str:
    """What is left of each block. Between two stands the widest of the gaps that lay between them in the answer."""
    pieces, gap, position = [], "", 0
    for block, text in zip(blocks, texts, strict=True):
        gap, position = max(gap, answer[position : block.start], key=len), block.end
        if text:
            pieces += [gap, text]
            gap = ""
    return "".join(pieces[1:])


def carrying_on(sent: str, answer: str) -> str:
    """An answer that begins with the words that were `sent`, and does not say them twice."""
    if answer.startswith(sent):
        return answer
    said = {_words(sent[start:end]) for start, end in find_sentences(sent)}
    rest = without_sentences(answer, [(a, b) for a, b in find_sentences(answer) if _words(answer[a:b]) in said])
    if not rest:
        return sent
    is_one_paragraph = "\n" not in sent + rest and not _opening(rest, 0)
    return sent + (" " if is_one_paragraph else "\n\n") + rest


def _sentences(answer: str, block: ReplyBlock) -> list[Range]:
    if block.kind == "code":
        return [(block.start, block.end)]
    if block.kind == "table":  # The header and its rule make one.
        lines = [line.span() for line in re.compile(".+").finditer(answer, block.start, block.end)]
        header, rows = lines[:2], lines[2:]
        return [(block.start, header[-1][1]), *rows]
    return list(_prose(answer, block)) or [(block.start, block.end)]


def _prose(answer: str, block: ReplyBlock) -> Iterator[Range]:
    offset, opened = block.start + len(_opening(answer, block.start)), block.start
    sentences = [(offset + start, offset + end) for start, end in split_sentences(answer[offset : block.end])]
    unclosed: set[str] = set()
    for following, (start, end) in enumerate(sentences, 1):
        for mark in _PAIRED.findall(answer, start, end):
            if not any("`" in other for other in unclosed - {mark}):
                unclosed ^= {mark}
        if following == len(sentences):
            yield opened, end
        elif not unclosed:  # Code or bold type may run on past a full stop.
            yield opened, end
            opened = sentences[following][0]


def _kept(answer: str, block: ReplyBlock, sentences: Sequence[Range]) -> str:
    if not sentences or (block.kind == "table" and (len(sentences) == 1 or sentences[0][0] != block.start)):
        return ""
    text = "" if sentences[0][0] == block.start else _opening(answer, block.start)
    for start, end in sentences:
        if start > sentences[0][0]:  # It keeps the space or line break before it.
            before = answer[block.start : start]
            text += before[len(before.rstrip()) :]
        text += answer[start:end]
    return text


def _goes_on(lead_in: str, later: Sequence[str]) -> bool:
    """Whether a heading still has text under it, or a colon items after it."""
    following = next(filter(None, later), "#")
    return not following.startswith("#") and (lead_in.startswith("#") or _is_deeper(following, lead_in))


def _is_deeper(item: str, lead_in: str) -> bool:
    return len(_opening(item, 0)) > len(_opening(lead_in, 0))


def _opening(text: str, start: int) -> str:
    marks = _OPENING.match(text, start)
    return marks[0] if marks else ""


def _words(sentence: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", sentence[len(_opening(sentence, 0)) :].casefold()))
