"""What a reader of rendered Markdown or HTML sees."""

import html
import re

from cok_agent.plain import plain_text

FENCE = re.compile(
    r"^(?!(?<=\S\n)~{4,}+\s)"  # That is a heading's underline.
    r"[ \t]*+(?P<fence>```++|~~~++)(?P<language>[^`~\n]*+)\n(?P<code>.*?)(?:^[ \t]*+(?P=fence)[`~]*+[ \t\r]*+$|\Z)",
    re.M | re.S,
)
_INLINE_CODE = r"(?<!`)(?P<ticks>`{1,3})[^`\n]++(?P=ticks)"
CODE = rf"{FENCE.pattern}|{_INLINE_CODE}"
UNSEEN_STYLE = r"display:\s*none|visibility:\s*hidden|line-through|(?:font-size|opacity):\s*0(?![.\d])"
_OPENING = re.compile(
    rf"{CODE}|(?P<struck>~~(?=[^\s~])(?:[^~\n]|~(?!~)|\n(?!\s*\n)){{1,5000}}+~~)"
    r"|(?P<comment><!--)|<(?P<tag>del|s|strike|script|style|template)(?:\s[^<>]{0,500})?>"
    rf"""|<(?P<styled>[a-z][a-z0-9]*+)(?=[^<>]{{0,500}}(?:{UNSEEN_STYLE}|(?<=["'a-z])\shidden(?:=|\s*>|\s+\w+=)))[^<>]*+>""",
    re.M | re.S | re.I,
)
HTML_TAGS = (
    "a|abbr|article|b|blockquote|body|br|caption|center|cite|code|dd|details|div|dl|dt|em|figcaption|figure|font|h[1-6]|"
    "hr|html|i|img|input|ins|kbd|label|li|mark|ol|p|pre|section|small|span|strong|sub|summary|sup|table|tbody|td|tfoot|"
    "th|thead|tr|u|ul"
)
_INLINE_TAGS = frozenset(["a", "abbr", "b", "em", "font", "i", "ins", "mark", "small", "span", "strong", "sub", "u"])
_NOISE = re.compile(
    rf"(?P<kept>{_INLINE_CODE})|\\(?P<escaped>[|*_#\[\]<>~$`])"
    r"|!?\[(?P<label>[^\[\]\n]{0,500})\]\((?:[^()\s]|\([^()\s]{0,200}\)){0,2000}+(?: \"[^\"\n]{0,200}\")?\)"
    r"|(?<![\w*])(?P<stars>\*{1,3}|_{1,3})(?=[^\s*_])(?P<stressed>[^*\n]{1,500}?)(?<=\S)(?P=stars)(?![\w*])"
    r"|(?<!\w)\*\*(?=\S)|(?<=\S)\*\*(?!\w)|\[(?:\^\w{1,20}|\d{1,3}|citation needed|edit)\]|<sup>[\[\d\], ]{1,12}</sup>"
    rf"|</?(?P<tag>{HTML_TAGS})(?:\s[^<>]{{0,500}})?/?>|(?P<entity>&#?\w{{2,8}};)|[\u00ad\u200b\ufeff]"
    # A raised number is a power after a unit, a variable or 10, and otherwise calls a footnote.
    r"|(?:(?<=[a-z]{4})|(?<=[.,;:%)])(?<![\w]\))|(?<=\d\d)(?<!\b10)|(?<=[$€£]\d)|(?<=[$€£]10))[⁰¹²³⁴-⁹]++"
)
_HAS_NOISE = re.compile(r"[\\\[*_<&\u00ad\u200b\ufeff⁰¹²³⁴-⁹]")
_POWER = re.compile(
    r"(?:(?<=\b10)|(?<=\b[a-z])|(?<=\b[ckm]m)|(?<=\bft)|(?<=\d)(?=<sup>\d\d<))<sup>([-−]?\d{1,3})</sup>"
)
# Shops raise the cents of a price. Few notes have such numbers.
_CENTS = re.compile(
    r"(?P<before>[$€£] ?)?(?<![\d.,])(?P<whole>\d[\d,]{0,9}+)\.?"
    r"(?P<cents>⁰⁰|²[⁵⁹]|[³⁴-⁹][⁰⁵⁸⁹])(?![⁰¹²³⁴-⁹])(?(before)|(?= ?[€$£]))"
)
_LOWERED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_RAISED = str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻")
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．（）％", "0123456789.()%")
_BROKEN_WORD = re.compile(r"(?<=[a-z]{2}) -\r?\n[ \t]*(?=[a-z]{2})(?!and\b|or\b)")


def blank_unseen(text: str) -> str:
    """The text with spaces for whatever is struck out, hidden or commented out, so that offsets hold."""
    if "~~" not in text and "<" not in text:
        return text
    parts, done, position = [], 0, 0
    unclosed: set[str] = set()
    while opening := _OPENING.search(text, position):
        position = opening.end()
        if name := (opening["comment"] or opening["tag"] or opening["styled"] or "").lower():
            if name in unclosed or (end := _element_end(text, name, position)) is None:
                unclosed.add(name)
                continue
            position = end
        elif not opening["struck"]:
            continue
        parts += [text[done : opening.start()], re.sub(r"[^\n]", " ", text[opening.start() : position])]
        done = position
    return "".join([*parts, text[done:]])


def _element_end(text: str, name: str, position: int) -> int | None:
    """Where an open element ends, if it does. The name of a comment is "<!--"."""
    if name == "<!--":
        closing = text.find("-->", position)
        return closing + len("-->") if closing >= 0 else None
    depth = 1
    for tag in re.compile(rf"<(/?){name}(?:\s[^<>]*+)?>", re.I).finditer(text, position):
        depth += -1 if tag[1] else 1
        if not depth:
            return tag.end()
    return None


def one_line(text: str) -> str:
    """With single spaces, and without soft hyphens or spaces of no width."""
    return " ".join(re.sub("[\xad\u200b\ufeff]", "", text).split())


def clean(text: str) -> str:
    """A piece of Markdown as plain words on one line. Inline code keeps its backticks."""
    if "\n" in text:
        text = re.sub(r"(?<=\w-)\r?\n[ \t]*", "", _BROKEN_WORD.sub("", text))
    if not text.isascii():
        text = text.translate(_FULL_WIDTH)
    if _HAS_NOISE.search(text):
        text = _POWER.sub(lambda power: power[1].translate(_RAISED), text)
        text = _NOISE.sub(_seen, _CENTS.sub(_with_cents, text))
    return plain_text(re.sub(r" (?=[.,;](?: |$))", "", " ".join(text.split())))


def _with_cents(price: re.Match[str]) -> str:
    return f"{price['before'] or ''}{price['whole']}.{price['cents'].translate(_LOWERED)}"


def _seen(noise: re.Match[str]) -> str:
    if inner := noise["label"] or noise["stressed"]:
        is_name = noise["stars"] == "__" and inner.isidentifier() and inner.islower()  # As in __init__.
        return noise[0] if is_name else _NOISE.sub(_seen, inner)
    if noise["tag"]:
        return "" if noise["tag"] in _INLINE_TAGS else " "
    return noise["kept"] or noise["escaped"] or html.unescape(noise["entity"] or "")
