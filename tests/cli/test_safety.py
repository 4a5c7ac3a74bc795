"""The commands as processes and file writers: signals, encodings, permissions and thresholds."""

import json
import os
import pty
import signal
import subprocess
import threading

import pytest

import cok_agent
from cok_agent.cli import main
from cok_agent.models.cache import prepared
from tests.loopback import COK, hear_ctrl_c, model_server
from tests.scripted import DOCS
from tests.slow import SLOW, SlowModel

TUNNEL = "The tunnel opened in 1988."


@pytest.mark.parametrize(
    "arguments",
    [
        ["ask", "Who?", "--source", "Text.", "--votes", "3"],
        ["ask", "--batch", "cases.jsonl", "--jobs", "2"],
        ["eval", "cases.jsonl", "--cache", "replies.sqlite"],
    ],
    ids=["votes", "batch", "eval"],
)
def test_ctrl_c_stops_a_model_call_at_once(arguments, tmp_path):
    (tmp_path / "cases.jsonl").write_text(json.dumps({"question": "Who?", "sources": ["Text."], "answers": ["A"]}))
    called, release = threading.Event(), threading.Event()
    with model_server(lambda prompt: called.set() or (release.wait(90) and "")) as model:
        command = [*COK, *arguments, "--model", model.url]
        process = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, preexec_fn=hear_ctrl_c)
        assert called.wait(60)
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate(timeout=30)[1] and process.returncode == 130
        release.set()


def test_a_terminal_gets_each_sentence_once_as_soon_as_it_is_checked():
    slow, (screen, terminal) = SlowModel(), pty.openpty()
    with model_server(slow) as model:
        command = [*COK, "ask", SLOW, "--docs", DOCS, "--model", model.url]
        with subprocess.Popen(command, stdout=terminal, env=os.environ | {"NO_COLOR": "1"}):
            os.close(terminal)
            shown = b""
            while b"1931" not in shown:
                shown += os.read(screen, 1000)
            assert b"metres" not in shown
            slow.go_on.set()
            while b"erified:" not in shown:
                shown += os.read(screen, 1000)
    os.close(screen)
    answer = shown.split(b"\r\n\r\n")[0]
    assert answer.count(b"1931") == answer.count(b"212 metres") == 1


def test_redirected_output_keeps_every_letter_under_a_narrow_locale():
    command = [*COK, "check", "Łódź has trams.", "--source", "Łódź has trams."]
    assert "Łódź" in subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}).decode()


def test_a_page_overwrites_nothing_but_an_earlier_page(cok, tmp_path):
    (docs := tmp_path / "docs").mkdir()
    (source := docs / "tunnel.html").write_text(f"<p>{TUNNEL}</p>")
    (tmp_path / "link.html").hardlink_to(source)
    for target in (source, tmp_path / "link.html"):
        assert "would overwrite" in cok("check", TUNNEL, "--docs", docs, "--html", target).err
    assert source.read_text() == f"<p>{TUNNEL}</p>"
    assert [cok("check", TUNNEL, "--docs", docs, "--html", tmp_path / "a.html").status for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("mode", [0o600, 0o644])
def test_a_page_is_no_more_readable_than_its_sources_and_names_no_folder(cok, tmp_path, mode):
    (source := tmp_path / "docs" / "roads" / "tunnel.txt").parent.mkdir(parents=True)
    source.write_text(TUNNEL)
    source.chmod(mode)
    (page := tmp_path / "page.html").touch()
    page.chmod(0o644)
    cok("check", TUNNEL, "--docs", tmp_path / "docs", "--html", page)
    assert page.stat().st_mode & 0o777 == mode
    assert "roads/tunnel.txt" in page.read_text() and str(tmp_path) not in page.read_text()


def test_check_fails_a_job_below_a_share_of_cited_claims(cok, tmp_path):
    half = ["check", f"{TUNNEL} The toll is 4 euros.", "--source", TUNNEL, "--markers", "sentence"]
    assert [cok(*half, "--fail-under", share).status for share in (0, 0.5, 1)] == [0, 0, 3]
    (tmp_path / "batch").write_text(
        "\n".join(json.dumps({"answer": answer}) for answer in (TUNNEL, "It is 9 km long."))
    )
    result = cok("check", "--batch", tmp_path / "batch", "--source", TUNNEL, "--fail-under", 1)
    assert (result.status, len(result.out.splitlines())) == (3, 2) and "In 1 of 2 answers" in result.err


def test_download_discards_a_damaged_model(cok):
    folder = prepared("tests/damaged", "test", lambda folder: (folder / "weights").write_bytes(b"1234"))
    (folder / "weights").write_bytes(b"0000")
    assert cok("download", "--no-chat").status == 0 and not folder.exists()


def test_the_version_is_the_packages(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"cok-agent {cok_agent.__version__}\n"
