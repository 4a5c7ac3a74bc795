import io
import json
import socket
import subprocess
import sys

import pytest
from langchain_core.documents import Document
from rich.console import Console

from cok_agent import check
from cok_agent.citation.markdown import render_markdown
from cok_agent.citation.terminal import ReportPrinter
from cok_agent.cli import COMMANDS, main
from tests.documents.files import SCAN, write_pdf
from tests.scripted import DOCS, FACTS, ROOT


def test_ask_prints_the_answer_its_references_and_its_doubts(cok, model):
    result = cok("ask", "Tell me about the Heron X2.", "--docs", DOCS, "--model", model.url, "--verbose")
    answer, references, doubts, first_round, *_ = result.out.split("\n\n")
    assert "42 minutes [1]" in answer and "1,900 euros [?]" in answer
    assert "Heron X2 › Flight" in references and "heron-x2.md" in references and "on one battery" in references
    assert "1,900 euros" in doubts and "No source states this." in doubts
    assert "supported     (Heron X2, flies for, 42 minutes)" in first_round
    assert (result.status, result.err) == (0, "")


def test_ask_gives_json_and_a_page(cok, model, tmp_path):
    page = tmp_path / "a.html"
    result = cok("ask", "Who founded Kestrel Robotics?", "--kb", FACTS, "--model", model.url, "--json", "--html", page)
    report = json.loads(result.out)
    assert (report["status"], report["references"][0]["kind"]) == ("verified", "triple")
    assert "Who founded Kestrel Robotics?" in page.read_text()


def test_check_cites_a_pdfs_page_and_names_the_file_that_it_skips(cok, tmp_path):
    write_pdf(tmp_path / "report.pdf", "Preface.", "The tunnel opened in 1988.")
    write_pdf(tmp_path / "scan.pdf", SCAN)
    result = cok("check", "The tunnel opened in 1988.", "--docs", tmp_path)
    assert "1988 [1]" in result.out and "report.pdf" in result.out and "page 2" in result.out
    assert result.status == 0 and "scan.pdf is scanned" in result.err


def test_check_finds_its_evidence_in_a_large_folder(cok, tmp_path):
    (tmp_path / "lockers.md").write_text("".join(f"# Locker {n}\nIt is on floor {n % 7}.\n" for n in range(60)))
    report = json.loads(
        cok("check", "The Orlen Bridge opened in 1931.", "--docs", tmp_path, "--docs", DOCS, "--json").out
    )
    assert report["status"] == "verified"


def test_a_page_written_among_the_documents_never_becomes_a_source(cok, tmp_path):
    (tmp_path / "drone.txt").write_text("The drone is red.")
    for _ in range(2):
        result = cok("check", "The drone costs 1,900 euros.", "--docs", tmp_path, "--html", tmp_path / "out.html")
        assert "1,900 euros [?]" in result.out
    assert "out.html is a report" in result.err
    assert "overwrite" in cok("check", "Text.", "--docs", tmp_path / "drone.txt", "--html", tmp_path / "drone.txt").err


def test_check_reads_standard_input_and_shows_what_a_source_says_instead(cok, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"The Orlen Bridge opened in 1950.")))
    out = cok("check", "-", "--docs", DOCS).out
    assert "1950 [?]" in out and "says otherwise" in out and "1931" in out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["ask", "Who?"], "--docs"),
        (["ask", " ", "--docs", DOCS], "question is empty"),
        (["check"], "answer is empty"),
        (["check", ROOT / "README.md", "--source", "Text."], "cok check - <"),
        (["check", "Text.", "--source", ROOT / "README.md"], "use --docs"),
        (["ask", "Who?", "--docs", "nowhere"], "nowhere does not exist"),
        (["ask", "Who?", "--kb", "nowhere.ttl"], "nowhere.ttl"),
        (["check", "Text.", "--docs", ROOT / "docs" / "chat.png"], "unknown format"),
        (["check", "--batch", "nowhere.jsonl"], "does not exist"),
        (["check", "Text.", "--batch", "-"], "not both"),
        (["check", "Text.", "--html", "nowhere/a.html"], "can't be written"),
        (["ask", "Who?", "--docs", DOCS, "--theta", "2"], "between 0 and 1"),
        (["ask", "Who?", "--docs", DOCS, "--model", "gpt"], "not a model"),
    ],
)
def test_bad_input_gives_one_line_and_a_failure(cok, arguments, words):
    result = cok(*arguments)
    [line] = result.err.splitlines()
    assert (result.status, result.out) == (1, "") and words in line


def test_an_argument_that_is_not_utf8_is_still_checked(cok):
    assert "1950 [?]" in cok("check", "The caf\udce9 opened in 1950.", "--source", "The caf\udce9 opened in 1931.").out


def test_a_wrong_key_and_an_unreachable_model_give_one_line(cok, model, monkeypatch):
    monkeypatch.setenv("COK_MODEL_KEY", "very-secret-key")
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        closed = f"http://127.0.0.1:{unanswered.getsockname()[1]}"
        for address, words in [(model.url, "refused the key"), (closed, "could not be reached")]:
            result = cok("ask", "Is the Key wrong?", "--docs", DOCS, "--model", "any", "--base-url", address)
            [line] = result.err.splitlines()
            assert result.status == 1 and words in line and "very-secret-key" not in line


def test_sources_and_answers_cannot_steer_a_terminal_or_a_chat_front_end():
    tricks = "\x1b[2J\x1b]0;x\x07\x9b [red]x[/red] ![x](x.png) <b>"
    source = Document("The bridge opened in 1931.", metadata={"title": f"{tricks}\n[9] Forged"})
    report, out = check(f"The bridge opened in 1931.\n{tricks}", [source]), io.StringIO()
    ReportPrinter(Console(file=out)).finish(report)
    assert not set(out.getvalue()) & set("\x1b\x07\x9b") and "[red]x[/red]" in out.getvalue()
    assert "\n[9]" not in out.getvalue()
    notes = render_markdown(report).split("**Sources**")[1]
    assert "![x]" not in notes and " <b>" not in notes and "\n[9]" not in notes


def test_a_doubt_stands_out_in_colour():
    out = io.StringIO()
    printer = ReportPrinter(Console(file=out, force_terminal=True, no_color=False))
    printer.finish(check("It costs 9 euros.", ["It is red."]))
    assert "\x1b[1;7;33m[?]" in out.getvalue()


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert f"usage: cok {command}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "rich", "langchain_core"}),
        (["check", "The Orlen Bridge opened in 1931.", "--docs", DOCS], {"torch", "langgraph", "langsmith"}),
    ],
)
def test_a_command_imports_only_what_it_needs(cok, arguments, unwanted):
    cok("check", "The Orlen Bridge was not opened in 1931.", "--docs", DOCS)  # Converting a model does need PyTorch.
    command = [sys.executable, "-X", "importtime", "-m", "cok_agent.cli", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not unwanted & {line.rpartition("|")[2].strip() for line in log.splitlines()}


def test_a_check_ends_with_its_output_and_status_and_leaves_no_log(tmp_path):
    def run(*arguments):
        return subprocess.run([sys.executable, "-m", "cok_agent.cli", *arguments], capture_output=True, text=True)

    (tmp_path / "staff.csv").write_text("name,department,office\nAda Voss,Research,Orlen\n")
    run("kb", "add", tmp_path / "staff.db", tmp_path / "staff.csv")
    ended = run("check", "Ada Voss works in Sales.", "--kb", tmp_path / "staff.db", "--fail-under", "1")
    assert (ended.returncode, "[?]" in ended.stdout) == (3, True)
    assert not list(tmp_path.glob("staff.db-*"))
