"""Exact checks. The entailer here believes everything, so each doubt is a veto."""

import pytest

from cok_agent import Settings, check

MANUAL = """\
Install it with `pip install dovo[sync]`, then run `dovo push --draft`. Help is at https://dovo.example/help/sync or \
from desk@dovo.example. Version 2.10 needs 8 MB. \
The Vell office opened in 1911 and closed in 1950. Its margin was (2.5%). Files may be up to 1/2 GB.

```python
import dovo

client = dovo.Client(page_size=20)
client.publish("notes")
```

```yaml
cache_ttl: 60
```
"""


class Believer:
    def entail(self, pairs):
        return [(1.0, 0.0)] * len(pairs)


def checked(answer, **more):
    return check(answer, [MANUAL], settings=Settings(entailer=Believer()), **more)


def doubted(answer, **more):
    spans = checked(answer, **more)["spans"]
    return " ".join(answer[span["start"] : span["end"]] for span in spans if span["verdict"] != "supported")


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ("It needs 8 Mb.", "8 Mb"),
        ("Version 2.1 needs it.", "2.1"),
        ("Its margin was 2.5%.", "2.5%"),
        ("Files may be up to 2 GB.", "2 GB"),
        (r"It needs \(9\) MB.", "9"),
        ("The Vellmark office opened in 1911.", "Vellmark"),
        ("Help is at https://dovo.example/help/pay.", "/help/pay"),
        ("Help is at https://dovo.example/help.", "/help"),
        ("See [the help](https://dovo.example.net/help/sync) for more.", "dovo.example.net"),
        ("Write to sales@dovo.example.", "sales@"),
        ("Run `dovo push --force`.", "--force"),
        ("Pass `page_limit=20`.", "page_limit"),
        ("```sh\npip install dovo-sync\n```", "dovo-sync"),
        ("```python\nmine = dovo.Client()\nmine.upload('x')\n```", "upload"),
        ("```python\nimport dovolib\n```", "dovolib"),
        ("```yaml\ncache_time: 60\n```", "cache_time"),
        ("Like so:\n\n    dovo.Session()", "Session"),
        ("Like so:\n\n    The office closed in 1987.", "1987"),
        ("# The fire of 1987\n\nThe Vell office opened in 1911.", "1987"),
        ("Did you know that it burned in 1987?", "1987"),
        ("The cause of the 1987 fire is unknown.", "1987"),
    ],
)
def test_what_no_source_has_is_vetoed(answer, words):
    assert words in doubted(answer)


@pytest.mark.parametrize(
    "answer",
    [
        "It needs 8 megabytes.",
        "## Next steps\n\n**TL;DR:** It needs 8 MB.",
        "v2.10 needs 8 MB.",
        "Its margin fell by 2.5%.",
        "The office was open for 39 years.",
        "See [the help](https://dovo.example/help/sync#top) on https://dovo.example.",
        "```sh\n$ pip install dovo[sync]  # once\n$ dovo push --draft my-notes\n```",
        "```python\nmine = dovo.Client(page_size=50)\nfor note in sorted(notes):\n    mine.publish(note.strip())\n```",
        "According to the handbook, the Vell office opened in 1911. Sorry about that!",
    ],
)
def test_what_the_sources_have_is_not(answer):
    assert checked(answer)["status"] == "verified"


def test_a_block_in_a_list_keeps_its_marker_in_the_list_and_its_doubt_on_the_name():
    answer = "1. Install it:\n\n   ```sh\n   pip install dovo-sync\n   ```\n2. Sorry."
    assert "   ```\n   [?]\n2." in checked(answer)["text"] and doubted(answer) == "dovo-sync"


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ("It needs 8 MB.[^1]\n\n[^1]: Unless it is given 9 MB.", "9 MB"),
        ("It needs 8 MB.\n\nReferences:\n- Each of them must have 40 lines.", "40"),
        ("See [the help][1].\n\n[1]: https://dovo.example/other", "dovo.example/other"),
    ],
)
def test_content_that_looks_like_a_source_list_is_kept_and_checked(answer, words):
    assert words in checked(answer)["text"] and words in doubted(answer)


def test_an_escaped_sign_is_read_as_the_sign():
    assert check(r"Lunch costs \$65.", ["Lunch costs $65."])["status"] == "verified"


def test_a_refusal_may_repeat_the_question():
    assert doubted("The sources don't mention the 1987 fire.", question="What caused the 1987 fire?") == ""


def test_code_stays_as_it_is_with_its_marker_on_the_next_line():
    code = '```python\nclient.publish("a [1] **b**")\n```'
    assert checked(f"{code}\n\nSorry about that.")["text"] == f"{code}\n[1]\n\nSorry about that."


@pytest.mark.parametrize(
    "source",
    [
        "To prime the pump:\n\n1. Close the outlet valve.\n2. Fill the casing with water.\n3. Start the motor.",
        '{"how": "Close the outlet valve. Then fill the casing with water. Finally start the motor."}',
    ],
)
@pytest.mark.parametrize(("order", "status"), [((0, 1, 2), "verified"), ((0, 2, 1), "partial")])
def test_steps_keep_the_sources_order(source, order, status):
    steps = ["Close the outlet valve.", "Fill the casing.", "Start the motor."]
    answer = "\n".join(f"{number}. {steps[at]}" for number, at in enumerate(order, 1))
    assert check(answer, [source], settings=Settings(entailer=Believer()))["status"] == status


@pytest.mark.parametrize(
    ("code", "question", "doubted"),
    [
        ("yaml\nport: 8443", "", []),
        ("yaml\nport: 8080", "", ["8080"]),
        ("yaml\nport: 8080", "How do I listen on 8080?", []),
        ("toml\ntimeout = 10", "", []),
        ("toml\ntimeout = 10.5", "", ["10.5"]),
        ("python\nconnect(timeout=30)", "", []),
        ("sh\nrelay --retries 3", "", []),
        ("sh\nrelay --retries 30", "", ["30"]),
    ],
)
def test_the_number_of_a_setting_or_an_option_comes_from_a_source_or_the_question(code, question, doubted):
    source = "Set `port: 8443`. Call `connect(timeout=10.0)`. The `relay --retries` option is three by default."
    report = check(f"```{code}\n```", [source], question=question)
    spans = [span for span in report["spans"] if span["verdict"] != "supported"]
    assert bool(spans) == bool(doubted)
    assert all(number in report["answer"][spans[0]["start"] : spans[0]["end"]] for number in doubted)
