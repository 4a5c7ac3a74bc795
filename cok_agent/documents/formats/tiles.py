"""Which of a slide's text boxes belong together, from where they stand."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from cok_agent.statements.grids import is_amount

_INCH = 914_400
_FARTHEST_ACROSS, _FARTHEST_DOWN = 3 * _INCH, _INCH  # From a box to its neighbour.
_MAX_BOXES = 100
_LONGEST_FIGURE = 3  # Words.
_BANNER = 2.5  # Times the width of a box below it.

Spans = tuple[tuple[float, float], ...]
"""From left to right, and from top to bottom."""
Direction = tuple[int, int]
"""An axis, 0 across and 1 down, and a sign."""
_BELOW, _ABOVE, _RIGHT, _LEFT = (1, 1), (1, -1), (0, 1), (0, -1)


@dataclass(eq=False)
class Box:
    text: str
    spans: Spans = ()
    """Empty unless it is text with a known place."""

    @property
    def is_figure(self) -> bool:
        first = self.text.partition(" ")[0]
        is_short = "\n" not in self.text and self.text.count(" ") < _LONGEST_FIGURE and not first.endswith(".")
        return is_short and is_amount(re.sub(r"^[<>~]|(?<=\d)[a-zA-Z+×★/]\S{0,3}$", "", first))

    @property
    def is_label(self) -> bool:
        return bool(re.fullmatch(r"(?!- )\S+(?: \S+){0,7}(?<![.!?])", self.text)) and not self.is_figure


def tie_boxes(boxes: Sequence[Box]) -> list[str]:
    """Their texts, with each figure after its label and each of several columns under its heading."""
    placed = [box for box in boxes if box.spans and box.text][:_MAX_BOXES]
    has_figures = _label_figures(placed)
    _head_columns([box for box in placed if box.text], has_figures)
    return [box.text for box in boxes]


def _label_figures(placed: list[Box]) -> bool:
    """Move each label into its figure's box. Gives whether any label had a box of its own."""
    for box in placed:
        halves = [Box(line) for line in box.text.split("\n\n", 2)]
        if len(halves) == 2 and halves[0].is_figure and halves[1].is_label:
            box.text = _labelled(halves[1], halves[0])
    pairs = _best_pairs(placed, (_BELOW, _ABOVE, _LEFT, _RIGHT), lambda one, other: one.is_figure and other.is_label)
    pairs = [pair for pair in pairs if not _is_in_grid(pair[0], placed)]
    for figure, label in pairs:
        figure.text, label.text = _labelled(label, figure), ""
        figure.spans = tuple(
            (min(*one, *other), max(*one, *other)) for one, other in zip(figure.spans, label.spans, strict=True)
        )
    return bool(pairs)


def _head_columns(rest: list[Box], has_figures: bool) -> None:
    """Move the boxes of each column into its heading's, as a list, if there are several columns."""
    columns = _best_pairs(
        rest, (_BELOW, _RIGHT), lambda one, other: one.is_label and not (other.is_label or other.is_figure)
    )
    if len(columns) < 2 and not has_figures:
        columns = _best_pairs(
            rest, (_BELOW,), lambda one, other: one.is_label and other.is_label and _heads_column(one, rest)
        )
    if len(columns) < 2:
        return
    taken = {box for pair in columns for box in pair}
    for heading, body in columns:
        parts = [body]
        while (below := _nearest(parts[-1], rest, _BELOW)) and below not in taken:
            parts.append(below)
            taken.add(below)
        lines = (line for part in parts for line in part.text.splitlines() if line)
        items = (line if re.match(r" *(?:-|\d+\.) ", line) else f"- {line.strip()}" for line in lines)
        name, has_figure, _ = heading.text.rstrip(":").partition(": ")
        column = "\n".join([f"{name}:", *items])
        heading.text = f"{heading.text}\n\n{column}" if has_figure else column
        for part in parts:
            part.text = ""


def _labelled(label: Box, figure: Box) -> str:
    return f"{label.text.rstrip(':')}: {figure.text}"


def _is_in_grid(figure: Box, boxes: list[Box]) -> bool:
    """Whether it has figures both in its row and in its column, so that no one label says what it is."""
    neighbours = ((_nearest(figure, boxes, direction), direction) for direction in (_BELOW, _ABOVE, _LEFT, _RIGHT))
    return len({direction[0] for other, direction in neighbours if other and other.is_figure}) == 2


def _heads_column(box: Box, boxes: list[Box]) -> bool:
    """Whether it tops one of several stacks. Two stacks of equal boxes may as well be labels and their values."""
    row = [other for other in boxes if _overlap(box, other, 1)]
    return not _nearest(box, boxes, _ABOVE) and len(row) > 2


def _best_pairs(
    boxes: list[Box], directions: Sequence[Direction], fits: Callable[[Box, Box], bool]
) -> list[tuple[Box, Box]]:
    """Neighbours that fit. A slide's tiles are built alike, so one direction holds for all: the best attested."""
    found = []
    for direction in directions:
        pairs = [
            (box, other)
            for box in boxes
            if (other := _nearest(box, boxes, direction))
            and fits(box, other)
            and _nearest(other, boxes, (direction[0], -direction[1])) is box
        ]
        found.append((-len(pairs), sum(_gap(*pair, direction) for pair in pairs), pairs))
    return min(found, key=lambda one: one[:2])[2]


def _nearest(box: Box, boxes: list[Box], direction: Direction) -> Box | None:
    axis, sign = direction
    ahead = (
        other
        for other in boxes
        if sign * (sum(other.spans[axis]) - sum(box.spans[axis])) > 0
        and _overlap(box, other, 1 - axis)
        and _gap(box, other, direction) < (_FARTHEST_DOWN if axis else _FARTHEST_ACROSS)
    )
    return min(ahead, key=lambda other: _gap(box, other, direction), default=None)


def _gap(box: Box, other: Box, direction: Direction) -> float:
    (start, end), (other_start, other_end) = box.spans[direction[0]], other.spans[direction[0]]
    return other_start - end if direction[1] > 0 else start - other_end


def _overlap(box: Box, other: Box, axis: int) -> bool:
    """Whether they share most of the shorter one's length. Across, a banner over several columns is in none."""
    (start, end), (other_start, other_end) = box.spans[axis], other.spans[axis]
    shorter, longer = sorted([end - start, other_end - other_start])
    shared = min(end, other_end) - max(start, other_start)
    return 2 * shared > shorter and (bool(axis) or longer < _BANNER * shorter)
