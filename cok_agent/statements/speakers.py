"""Who is speaking, in transcripts and threads of e-mail."""

import re

from cok_agent.statements.blocks import Block

_MAIL_HEADERS = frozenset(["from", "to", "cc", "bcc", "subject", "date", "sent", "reply-to"])
_WROTE = re.compile(r"(?:On .{3,80}(?:[,\d]|[AP]M) )?(?P<name>[^\d,<>]{2,60}?)(?: ?<[^<>]*>)?,? (?:wrote|writes):")
# German, French, Spanish and Dutch programs.
_WROTE_ABROAD = re.compile(
    r"(?:Am|Le|El|Op) .{3,80}\d,? (?:Uhr )?(?:schrieb |schreef )?(?P<name>[^\d,<>]{2,60}?)(?: ?<[^<>]*>)?"
    r"(?:(?<=>)| a écrit ?| escribió):"
)
_LONGEST_ATTRIBUTION = 300
FIRST_PERSON = re.compile(r"\b(?:I|[Ww]e|[Mm]y|[Oo]ur|me)\b")


class Speakers:
    """Follows the blocks of one source, in order."""

    def __init__(self) -> None:
        self.writers: dict[int, str] = {}
        """Of a message, by how deep it is quoted."""
        self._sender = self._quoted = self._turn = ""
        self._labels: set[str] = set()
        self.is_turn = False
        """Whether the last block's label names its speaker."""

    def follow(self, block: Block, words: str) -> str:
        """Who says the block, as far as it is known."""
        self.is_turn = False
        if self._quoted:
            self.writers[block.quotes], self._quoted = self._quoted, ""
        line = " ".join(re.sub(r"\n[> ]+", " ", words).split()) if len(words) < _LONGEST_ATTRIBUTION else ""
        if wrote := _WROTE.fullmatch(line) or _WROTE_ABROAD.fullmatch(line):
            self._quoted, self._turn = wrote["name"], ""
            return ""
        header = block.label.lower()
        if header == "from":
            sender = words[block.label_end - block.start :][:80].split("\n")[0]
            self._sender = re.sub(r"(?<=\S) ?[<\[].*|\"", "", sender)  # Without the address and quotation marks.
        elif header == "subject" or (header == "to" and "@" in words):  # A journey has "From" and "To" too.
            self.writers[block.quotes] = self._sender.strip() or self.writers.get(block.quotes, "")
        if block.level or header in _MAIL_HEADERS or (block.date and not block.label):
            self._turn = ""
            return ""
        if writer := self.writers.get(block.quotes):
            return writer
        if block.label:
            self._turn, self.is_turn = block.label, True
            self._labels.add(block.label)
            return block.label
        # A turn goes on past a gap, but a key such as "Note" does not.
        return self._turn if len(self._labels) > 1 and FIRST_PERSON.search(words) and not block.quotes else ""
