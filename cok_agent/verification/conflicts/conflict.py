"""A way in which a claim departs from its evidence."""

from typing import Literal, NamedTuple

from cok_agent.verification.alignment import Link, Place

Kind = Literal[
    "value",  # No source has this value.
    "borrowed",  # The evidence gives this value to something else.
    "name",  # No source has this name.
    "pronoun",  # The claim's "it" is something that its evidence's source never names.
    "stitched",  # The sources have these names, but never near each other.
    "stray",  # A name comes from a source that has nothing else to do with the claim.
    "roles",  # Who did it and to whom have changed places.
    "denial",  # The claim denies what the evidence asserts.
    "negation",  # The claim asserts what the evidence denies.
    "hedge",  # The claim is sure of what the evidence only allows.
    "opposite",
    "reworded",  # The claim copies a passage but for a word or two.
    "overstated",  # The claim copies a passage and adds an "all" or an "only".
    "rearranged",  # The claim puts together what a passage keeps apart.
    "condition",  # The claim copies a passage and leaves out its "if".
    "added",  # The evidence has no word of one of the claim's phrases.
    "item",  # The claim copies a list and adds to it.
    "field",  # A record's true or false field says otherwise.
    "blank",  # A record's field is null.
    "days",  # A timetable has other hours for one of the claim's days.
]


class Conflict(NamedTuple):
    kind: Kind
    links: list[Link]
    """The claim's terms that are at fault."""
    instead: Place | None = None
    """What the evidence has in their place."""
