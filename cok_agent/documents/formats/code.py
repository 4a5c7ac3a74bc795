"""Source code, without the code that has been commented out."""

import re

from langchain_core.documents import Document

from cok_agent.documents.formats.markdown import Reading, fenced
from cok_agent.documents.formats.text import decode

_SUFFIXES = {
    "python": "py pyi",
    "javascript": "js jsx mjs cjs",
    "typescript": "ts tsx",
    "c": "c h",
    "cpp": "cpp cc cxx hpp",
    "csharp": "cs",
    "kotlin": "kt kts",
    "ruby": "rb",
    "rust": "rs",
    "perl": "pl",
    "shell": "sh bash zsh",
    "powershell": "ps1",
    "terraform": "tf",
    "ini": "ini cfg",
} | {
    name: name
    for name in ("css", "dart", "go", "graphql", "java", "lua", "php", "proto", "r", "scala", "sql", "swift", "toml")
}
LANGUAGES = {f".{suffix}": language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}

_MARKS = {
    **dict.fromkeys(["python", "ruby", "perl", "shell", "powershell", "r", "toml", "graphql"], "#"),
    **dict.fromkeys(["terraform", "php"], "#|//"),
    **dict.fromkeys(["sql", "lua"], "--"),
    "ini": "[#;]",
}
_VALUE = r"""(?:"[^"]*"|'[^']*'|[^\s"'])++"""
_CODE = re.compile(
    rf"(?:[a-z]\w*+ ){{0,3}}[\w$.\[\]\"'-]++(?:: ?[\w\[\]]++)? ?[-+*:]?= ?"
    rf"{_VALUE}(?:(?:(?<=[,:])| [-+*/%|&]{{1,2}}) {_VALUE})*+"
    r"(?:\s++(?:#|//|--).*)?"  # An assignment, with no sentence after it.
    r"|(?:await |return )?[\w$.:]++\(.*\)[;,]?|.*[=(].*[;{]|[})\]][;,]?|\"[^\"]++\": \S++|\[[\w.]++\]|[\w-]++: \S++;"
    r"|(?:def|class) \w++(?:\(.*)?:|(?:if|elif|for|while) .*[=<>(].*:"
    r"|(?:import|return) \S++|from \S++ import .*|#define .*"
    r"|(?:SELECT|INSERT|UPDATE|DELETE|ALTER|CREATE|DROP|WHERE|AND|SET|LIMIT) .*[\d=;].*"
)
_LONGEST_LINE = 300


def read_code(data: bytes, language: str) -> Reading:
    code = _without_dead_code(decode(data).rstrip(), _MARKS.get(language, "//"))
    numbers = [None, *range(1, code.count("\n") + 2), None]
    return Reading([Document(fenced(code, language), metadata={"line_numbers": numbers})] if code.strip() else [])


def _without_dead_code(code: str, mark: str) -> str:
    """Such lines are left blank, so that the others keep their numbers. Comments in words stay."""

    def kept(comment: re.Match[str]) -> str:
        lines = comment[0].split("\n")
        bare = (re.sub(rf"^\s*(?:{mark}|/\*)|\*/$", "", line).strip() for line in lines)
        dead = (len(words) < _LONGEST_LINE and _CODE.fullmatch(words) for words in bare)
        return "\n".join("" if is_dead else line for line, is_dead in zip(lines, dead, strict=True))

    block = r"|/\*(?!\*)(?:[^*]|\*(?!/)){0,5000}+\*/$" if mark != "#" else ""
    return re.sub(rf"(?m)^[ \t]*+(?:(?:{mark}).*{block})", kept, code)
