"""Examples that code can make and label."""

import csv
import io
import json
import random
from collections.abc import Callable, Iterator
from typing import NamedTuple

from cok_agent.language.sentences import split_sentences
from cok_agent.verification.claims import Claim
from tools.verifier.cases import Labelled


class Column(NamedTuple):
    header: str
    key: str
    draw: Callable[[random.Random], float]
    sentences: list[str]
    """With `{}` for the row's name, and `@` for the value."""
    forms: list[Callable[[float], str]]


def _loss(amount: float) -> str:
    return f"a {'loss' if amount < 0 else 'profit'} of ${abs(amount):,} million"


COLUMNS = [
    Column(
        "Mass (g)",
        "mass_g",
        lambda r: r.randrange(11, 99) * 100,
        ["{} weighs @.", "{} comes in at @."],
        [lambda v: f"{v / 1000} kg", lambda v: f"{v:,} grams"],
    ),
    Column(
        "Reach (km)",
        "reach_km",
        lambda r: r.randrange(12, 400),
        ["{} reaches @.", "You can cover @ with {}."],
        [lambda v: f"about {round(v / 1.609)} miles", lambda v: f"{v} kilometres"],
    ),
    Column(
        "Fee (cents)",
        "fee_cents",
        lambda r: r.randrange(120, 9900, 5),
        ["{} charges @.", "You'll pay @ for {}."],
        [lambda v: f"${v / 100:.2f}"],
    ),
    Column(
        "Wait (minutes)",
        "wait_minutes",
        lambda r: r.randrange(2, 12) * 60,
        ["Expect to wait @ for {}.", "The wait for {} is @."],
        [lambda v: f"{v // 60} hours"],
    ),
    Column(
        "Members (thousands)",
        "members_thousands",
        lambda r: r.randrange(12, 900),
        ["{} has @ members.", "Some @ people belong to {}."],
        [lambda v: f"{v * 1000:,}"],
    ),
    Column(
        "Renewal rate",
        "renewal_rate",
        lambda r: r.randrange(5, 95) / 100,
        ["At {}, @ renew.", "{} has a renewal rate of @."],
        [lambda v: f"{round(v * 100)}%"],
    ),
    Column(
        "Result ($ millions)",
        "result_usd_millions",
        lambda r: r.choice([-1, 1]) * r.randrange(3, 800),
        ["{} made @.", "{} reported @."],
        [_loss],
    ),
    Column(
        "Founded",
        "founded",
        lambda r: r.randrange(1820, 2015),
        ["{} dates from @.", "{} was set up in @."],
        [lambda v: f"the {v // 10 * 10}s", str],
    ),
    Column(
        "Seats",
        "seats",
        lambda r: r.randrange(2, 13),
        ["{} seats @.", "There is room for @ in {}."],
        [lambda v: _NUMBERS.split()[v - 2]],
    ),
]
_NUMBERS = "two three four five six seven eight nine ten eleven twelve"
_SYLLABLES = "bra cor del fen gal hal jor kes lum mar nor pel quin ros sel tor vel wyn ka do mi ra sk th"


def off_topic(twins: list[Labelled], count: int) -> Iterator[Labelled]:
    """Sentences beside a source on another matter, or none. That makes a claim unknown, but not mere talk."""
    chance = random.Random(0)
    plain = [one for one in twins if one.part == "train" and one.claim.form == "sentence"]
    openings = [
        one.sources[0][: split_sentences(one.sources[0])[0][1]] for one in plain if isinstance(one.sources[0], str)
    ]
    claims = [one for one in plain if one.labels == ("supported",) and len(one.claim.text) < 70]
    talk = [one for one in plain if one.labels == ("no_claim",)]
    for one in chance.sample(claims, count) + talk:
        sources = chance.sample(openings, chance.choice([0, 1, 1, 1, 2]))
        is_talk = one.labels == ("no_claim",)
        yield Labelled(sources, one.claim, one.labels if is_talk else ("unknown",), [(0, len(one.claim.text))])


def records(count: int) -> Iterator[Labelled]:
    """Twins on records: a value in another form is sound, and the same form of a neighbour's value is not."""
    chance = random.Random(0)
    for _ in range(count):
        columns = chance.sample(COLUMNS, 2)
        names = ["".join(chance.sample(_SYLLABLES.split(), 2)).title() for _ in range(chance.randint(2, 3))]
        rows = [[name, *(column.draw(chance) for column in columns)] for name in names]
        asked = chance.randrange(2)
        (name, *own), (_, *other) = chance.sample(rows, 2)
        form, sentence = chance.choice(columns[asked].forms), chance.choice(columns[asked].sentences).format(name)
        flips_sign = form is _loss and chance.random() < 0.7
        right, wrong = form(own[asked]), form(-own[asked] if flips_sign else other[asked])
        if right != wrong and len(set(names)) == len(names):
            sources, at = _written(columns, rows, chance), sentence.index("@")
            yield Labelled(sources, Claim(sentence.replace("@", right)), ("supported",), [])
            yield Labelled(sources, Claim(sentence.replace("@", wrong)), ("contradicted",), [(at, at + len(wrong))])


def _written(columns: list[Column], rows: list[list], chance: random.Random) -> list[str]:
    """The rows as one JSON list, as one source each, as CSV or as a Markdown table."""
    keys, headers = ["name", *(column.key for column in columns)], ["Name", *(column.header for column in columns)]
    objects = [dict(zip(keys, row, strict=True)) for row in rows]
    delimited = io.StringIO()
    csv.writer(delimited, lineterminator="\n").writerows([keys, *rows])
    table = "\n".join(f"| {' | '.join(map(str, row))} |" for row in [headers, ["---"] * len(headers), *rows])
    return chance.choice([[json.dumps(objects)], list(map(json.dumps, objects)), [delimited.getvalue()], [table]])
