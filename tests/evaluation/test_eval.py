import itertools
import json
import sqlite3
import subprocess
import threading

import pytest

from cok_agent.cli import main
from cok_agent.evaluation.methods import parse_method, sweep
from cok_agent.reasoning.exemplars import load_exemplars
from cok_agent.settings import Settings
from tests.loopback import COK, model_server

FACTS = "subject,relation,object\nGrey Harbour,director,Nils Ekberg\nNils Ekberg,place of birth,Malmö\n"
QUESTIONS = [
    {"question": "Who is the director of Grey Harbour?", "answers": ["Nils Ekberg"]},
    {"question": "Who composed the music of Grey Harbour?", "answers": [], "answerable": False},
]


def sums(count):
    return [{"question": f"What is {number} and 0?", "answer": f"#### {number}"} for number in range(count)]


def adding(prompt):
    return f"Answer: {prompt.split()[-3]}"


@pytest.fixture
def command(tmp_path):
    (tmp_path / "facts.csv").write_text(FACTS, encoding="utf-8")

    def arguments(cases, address, *options, name="eval"):
        (tmp_path / "cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
        shared = ["--base-url", address, "--cache", tmp_path / "replies.sqlite"]
        return list(map(str, [name, tmp_path / "cases.jsonl", *shared, *options]))

    return arguments


@pytest.fixture
def rows(capsys):
    return lambda: [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def test_methods_are_compared_in_a_table_and_a_plot(command, tmp_path, capsys):
    pytest.importorskip("matplotlib")

    def right_if_it_reasons(prompt):
        return adding(prompt) if "step by step" in requests[-1].json["messages"][0]["content"] else "Answer: 0"

    with model_server(right_if_it_reasons) as (address, requests):
        assert main(command(sums(4), address, "--method", "standard,cot", "--plot", tmp_path / "plot.svg")) == 0
    standard, cot = capsys.readouterr().out.splitlines()[2:]
    assert "25% (5–70) of 4" in standard
    assert "100% (51–100) of 4" in cot
    assert "cot" in (tmp_path / "plot.svg").read_text(encoding="utf-8")


def test_verification_corrects_what_the_prompt_alone_gets_wrong(command, tmp_path, rows):
    def misremembering(prompt):
        name = "Nils Ekberg" if "Nils Ekberg" in prompt else "Otto Lund"
        sentence = f"The director of Grey Harbour is {name}."
        return (
            f"Evidence triples:\n1. (Grey Harbour, director, {name})\nExplanation hints: {sentence}\nAnswer: {sentence}"
        )

    options = ["--method", "cok,paper,default", "--kb", tmp_path / "facts.csv", "--json", "--records", tmp_path / "out"]
    with model_server(misremembering) as (address, _):
        assert main(command(QUESTIONS, address, *options)) == 0
    cok, paper, default = rows()
    assert [row["right"]["value"] for row in (cok, paper, default)] == [0, 1, 1]
    assert (cok["calls"], cok["input_tokens"], cok["output_tokens"]) == (1, 10, 3)
    assert paper["rounds"] > 1
    assert (default["right_and_verified"]["count"], default["unanswerable_verified"]["total"]) == (1, 1)
    assert len((tmp_path / "out").read_text().splitlines()) == 6


@pytest.mark.parametrize("method", ["cot+sc", "cok+sc"])
def test_each_vote_is_paid_for_once(method, command, rows):
    answers = itertools.cycle("07007")
    with model_server(lambda _: f"Answer: {next(answers)}") as (address, requests):
        for _ in range(2):
            assert main(command(sums(1), address, "--method", method, "--json")) == 0
    first, second = rows()
    assert first == second
    assert (len(requests), first["calls"], first["right"]["value"]) == (5, 5, 1)


def test_another_model_or_server_does_not_get_the_cached_replies(command):
    with model_server(adding) as (first, requests), model_server(adding) as (second, others):
        for address, name in ((first, "a"), (first, "b"), (second, "a"), (first, "a")):
            main(command(sums(1), address, "--method", "cot", "--model", name))
    assert (len(requests), len(others)) == (2, 1)


def test_a_figure_past_a_threshold_fails_the_run(command, tmp_path, capsys):
    with model_server(adding) as (address, _):
        run = command(sums(2), address, "--method", "cot")
        assert main([*run, "--fail-under", "right=1", "--fail-over", "calls=1"]) == 0
        assert main([*run, "--fail-over", "input-tokens=5"]) == 3
        assert "input_tokens is 10.000 for cases cot, over 5." in capsys.readouterr().err
        assert main([*run, "--fail-under", "rihgt=1"]) == 1
    assert (tmp_path / "replies.sqlite").stat().st_mode & 0o077 == 0


def test_cases_run_at_the_same_time(command):
    together = threading.Barrier(4, timeout=20)
    with model_server(lambda prompt: [together.wait(), adding(prompt)][1]) as (address, requests):
        assert main(command(sums(4), address, "--method", "cot", "--concurrency", 4)) == 0
    assert len(requests) == 4


def test_a_killed_run_resumes(command, rows):
    hanging, killed = threading.Event(), threading.Event()

    def stalling(prompt):
        if len(requests) == 4:
            hanging.set()
            killed.wait(60)
        return adding(prompt)

    with model_server(stalling) as (address, requests):
        arguments = command(sums(6), address, "--method", "cot", "--concurrency", 1, "--json")
        with subprocess.Popen([*COK, *arguments]) as process:
            hanging.wait(60)
            process.kill()
        killed.set()
        assert main(arguments) == 0
    assert len(requests) == 7  # Only the call that never came back is made again.
    assert rows()[0]["right"]["count"] == 6


def test_a_failed_case_is_not_counted_as_wrong(command, rows):
    with model_server(lambda prompt: 400 if " 1 " in prompt else adding(prompt)) as (address, _):
        assert main(command(sums(4), address, "--method", "cot", "--json")) == 1
    [row] = rows()
    assert (row["failed"], row["right"]["count"], row["right"]["total"]) == (1, 3, 3)


def test_a_server_that_is_down_ends_the_run_early(command, capsys):
    with model_server(lambda _: 401) as (address, requests):
        assert main(command(sums(200), address, "--method", "cot", "--concurrency", 1)) == 1
    assert len(requests) < 50
    assert "refused the key" in capsys.readouterr().err


def test_files_that_are_not_ours_are_left_alone(command, tmp_path, capsys):
    database = sqlite3.connect(tmp_path / "replies.sqlite")
    database.execute("CREATE TABLE mine (x)")
    database.close()
    with model_server(adding) as (address, requests):
        assert main(command(sums(1), address)) == 1
        assert main(command(sums(1), address, "--records", tmp_path / "cases.jsonl")) == 1
    errors = capsys.readouterr().err
    assert "not a reply cache" in errors
    assert "would overwrite" in errors
    assert not requests


def test_names_become_settings():
    def settings(name):
        return parse_method(name, Settings()).settings

    assert settings("paper") == settings("cok+verify") == Settings.paper()
    assert settings("default") == Settings()
    assert settings("cok+sc") == Settings.paper(verification="off", rounds=1, votes=5)
    assert settings("paper+no-triples+no-faithfulness") == Settings.paper(sections=("explanation",), gamma=0)


def test_a_sweep_covers_each_combination_but_only_where_it_matters():
    sweeps = ["theta=0.6,0.9", "rounds=1,2"]
    points = sweep(parse_method("paper", Settings()), sweeps)
    assert [(point.settings.theta, point.settings.rounds) for point in points] == [
        (0.6, 1),
        (0.6, 2),
        (0.9, 1),
        (0.9, 2),
    ]
    assert [str(point) for point in sweep(parse_method("cok", Settings()), sweeps)] == ["cok"]


@pytest.mark.parametrize("option", [["--method", "magic"], ["--method", "cot+verify"], ["--sweep", "theta=high"]])
def test_a_bad_option_costs_no_call(option, command, capsys):
    with model_server(adding) as (address, requests):
        assert main(command(sums(1), address, *option)) == 1
    assert not requests
    assert capsys.readouterr().err.count("\n") == 1


def test_exemplars_are_built_from_the_knowledge_and_then_used(command, tmp_path):
    born = {"question": "Where was the director of Grey Harbour born?", "answers": ["Malmö"]}
    file, kb = tmp_path / "exemplars.json", tmp_path / "facts.csv"
    with model_server(lambda _: "Its director comes from there.") as (address, requests):
        building = command([born, QUESTIONS[1]], address, "--kb", kb, "--out", file, name="exemplars")
        assert main(building) == 0
        assert main(building) == 1  # The file may have been edited since.
        [exemplar] = load_exemplars(file)
        assert [triple.object for triple in exemplar.triples] == ["Nils Ekberg", "Malmö"]
        assert main(command([born, QUESTIONS[0]], address, "--method", "cok", "--exemplars", file)) == 0
    assert len(requests) == 2  # The exemplar's own question is left out of the measurement.
    assert "Its director comes from there." in requests[1].json["messages"][2]["content"]


def test_check_cases_need_no_chat_model(command, rows):
    source = "The Orlen Bridge opened in 1931."
    cases = [
        {"sources": [source], "answer": text, "supported": text == source} for text in (source, "It is 80 m long.")
    ]
    with model_server(adding) as (address, requests):
        assert main(command(cases, address, "--json")) == 0
    assert (rows()[0]["balanced accuracy"], requests) == (1, [])
