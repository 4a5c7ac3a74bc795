"""The names in a piece of code that must come from the sources: options, packages, commands and APIs.

A variable's name is the writer's own choice, and so is a string, a comment or a placeholder.
"""

import builtins
import keyword
import re
from collections.abc import Iterator

from cok_agent.language.prose import ADDRESS, Range
from cok_agent.language.words import word_set

_SHELLS = word_set("sh bash zsh shell console terminal powershell cmd bat")
_SETTINGS = word_set("yaml yml toml ini cfg conf json jsonc env dotenv properties")
_COMMON = (
    {name for holder in (builtins, str, list, dict) for name in dir(holder)}
    | set(keyword.kwlist)
    | word_set("sudo cd ls cat echo export mkdir source console log function const let var new require catch then")
)

_FENCE = re.compile(r"\A[ \t]*(?:`{3,}|~{3,})[ \t]*(?P<language>[\w+-]*)[^\n]*|[`~]{3,}\Z|\A`+|`+\Z")
_FREE_TEXT = re.compile(r"""(?:^|(?<=\s))(?:#|//)[^\n]*|"[^"\n]*"(?! ?:)|'[^'\n]*'(?! ?:)|<[\w -]{1,40}>""", re.M)
_COMMAND = re.compile(
    r"[ \t]*(?:\$ |(?!(?:import|from|return|with|for|if|raise|await|not) )[a-z][\w.-]* +[\w-][^=(\n]*$)"
)
_COMMAND_WORD = re.compile(r"(?<![^\s\[,])(?!my|your)-{0,2}[A-Za-z][\w-]*+(?![./:\\])")
_SETTING = re.compile(r"""(?:^|[{,])[ \t-]*["']?([A-Za-z_][\w-]*+)["']?[ \t]*[:=]""", re.M)
_DEFINED = re.compile(r"\b(?:def|class|function|as|for|const|let|var) (\w+)|^[ \t]*(\w+)(?:: \w+)? = ", re.M)
_API = re.compile(
    r"""(?<=[\w)\]]\.)[A-Za-z_]\w*+                  # An attribute.
    | (?<![\w.])[A-Za-z_]\w*+(?=\(|=(?!=))           # A call, or a keyword argument.
    | (?<=\bimport\ )\w++ | (?<=\bfrom\ )\w++(?=[\w.]*\ import)
    | \b(?:[A-Z][a-z\d]+){2,}+\b | \b[A-Z][A-Z\d]*+_[A-Z\d_]++  # A class, or an environment variable.
    | (?<![\w-])--[a-z][\w-]*+""",
    re.X,
)
_FILE = re.compile(r"[\w./~-]*\w\.(?:log|txt|md|json|ya?ml|toml|ini|cfg|conf|env|csv|py|js|sh|pem|db)|[.~]?/[\w./-]+")
_IDENTIFIER = re.compile(r"[A-Za-z]+(?:[_-]|[a-z][A-Z])[\w-]*+|-[A-Za-z]")


def find_names(code: str) -> list[Range]:
    """`code` is a block or an inline piece, with its fence or backticks."""
    opening = _FENCE.match(code)
    language = (opening["language"] or "").lower() if opening else ""
    body = _blanked(_FENCE, code)
    if _FILE.fullmatch(body.strip()) or _IDENTIFIER.fullmatch(body.strip()):
        return [(len(body) - len(body.lstrip()), len(body.rstrip()))]
    body = _blanked(ADDRESS, _blanked(_FREE_TEXT, body))
    own = {name for names in _DEFINED.findall(body) for name in names}
    found = sorted(set(_names(body, language)))
    return [(start, end) for start, end in found if body[start:end] not in _COMMON and body[start:end] not in own]


def _names(body: str, language: str) -> Iterator[Range]:
    if language in _SETTINGS:
        yield from (match.span(1) for match in _SETTING.finditer(body))
        return
    for line in re.finditer(r".+", body):
        is_command = language in _SHELLS or (not language and _COMMAND.match(line[0]))
        yield from (match.span() for match in (_COMMAND_WORD if is_command else _API).finditer(body, *line.span()))


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """The text with spaces for each match, so that offsets hold."""
    return pattern.sub(lambda match: " " * len(match[0]), text)
