"""What stands on a page. Distances are in points, with y running down."""

from bisect import bisect
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from cok_agent.statements.grids import Cell

Style = Literal["plain", "bold", "italic", "code", "mixed"]
SOFT_HYPHEN = "\xad"

# These are in ems: multiples of the size of the type.
SAME_LINE = 0.4  # Baselines that are closer are one line's.
NEXT_LINE = 1.6  # Baselines that are farther apart have a gap between them.
SMALL_TYPE = 0.9  # Of footnotes, powers and fractions.
FIXED_PITCH = 0.6  # The width of a letter in type of fixed width.
LEAST_STEP, MOST_STEP = 0.6, 3  # From one line of a column to the next.


@dataclass(eq=False, slots=True)
class Run:
    """Words on one line, with no wide gap or rule between them."""

    text: str
    left: float
    right: float
    y: float
    """Of the baseline."""
    size: float
    style: Style = "plain"

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    def overlaps(self, left: float, right: float) -> bool:
        return self.left < right and left < self.right

    def is_above(self, other: "Run") -> bool:
        """Whether the other could be the next line of the same column."""
        is_near = LEAST_STEP * self.size < other.y - self.y < MOST_STEP * max(self.size, other.size)
        return is_near and self.overlaps(other.left - self.size, other.right)


class Rule(NamedTuple):
    """A drawn line, at `at` on one axis and from `start` to `end` on the other."""

    at: float
    start: float
    end: float


class PdfTable(NamedTuple):
    runs: list[Run]
    rows: list[list[Cell]]
    columns: list[tuple[float, float]]
    """Where each starts and ends."""


@dataclass
class Page:
    number: int
    top: float
    bottom: float
    runs: list[Run]
    """In the order in which they are drawn, which is nearly always the order to read them in."""
    across: list[Rule]
    down: list[Rule]
    """Both kinds of rule are sorted."""
    asides: list[Run]
    """Text that is turned, or stands in a margin."""
    tables: list[PdfTable] = field(default_factory=list)

    def rules_between(self, left: float, right: float, y: float) -> list[float]:
        """Where rules run down past a height."""
        rules = self.down[bisect(self.down, (left,)) : bisect(self.down, (right,))]
        return [rule.at for rule in rules if rule.start < y < rule.end]


def join_lines(first: str, second: str) -> str:
    """Two lines of one paragraph. A hyphen that ends the first was a real one beside a capital or a digit."""
    if first.endswith(SOFT_HYPHEN):
        is_real = not (second[:1].islower() and first[-2:-1].islower()) or "-" in first.rpartition(" ")[2]
        return first[:-1] + ("-" if is_real else "") + second
    is_joined = first.endswith(("-", "–", "/")) and first[-2:-1] != " "
    return first + second if is_joined or not first else f"{first} {second}"
