"""A server over time: files that change, clients that leave, signals, and a proxy in front."""

import json
import shutil
import signal
import socket
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.loopback import cok_serve, model_server, wait_for
from tests.pages import blocks
from tests.scripted import DOCS
from tests.slow import SLOW, SlowModel

ASKING = {"messages": [{"role": "user", "content": SLOW}]}


def status_of(server, answer):
    return httpx.post(f"{server.url}/v1/check", json={"answer": answer}, timeout=120).json()["status"]


def streaming(url, **options):
    return httpx.stream("POST", f"{url}/v1/chat/completions", json={**ASKING, "stream": True}, timeout=60, **options)


def test_the_server_follows_its_files_and_changes_over_at_once(tmp_path):
    (docs := tmp_path / "docs").mkdir()
    tunnel, facts = docs / "tunnel.txt", tmp_path / "facts.csv"
    tunnel.write_text("The tunnel opened in 1988.")
    facts.write_text("subject,relation,object\nGrey Harbour,director,Nils Ekberg\n")
    old = ["The tunnel opened in 1988.", "The director of Grey Harbour is Nils Ekberg."]
    new = ["The tunnel opened in 1991.", "The director of Grey Harbour is Anna Voss.", "The ferry takes 40 minutes."]
    with cok_serve("--docs", docs, "--kb", facts) as server, ThreadPoolExecutor(4) as pool:

        def verified(answers):
            return {status == "verified" for status in pool.map(lambda one: status_of(server, one), answers * 2)}

        assert verified(old) == {True}
        tunnel.write_text(new[0])
        (docs / "ferry.md").write_text(new[2])
        facts.write_text("subject,relation,object\nGrey Harbour,director,Anna Voss\n")
        assert (verified(new), verified(old)) == ({True}, {False})
        shutil.rmtree(docs)
        assert verified(new[:1]) == {False}
        [warning] = httpx.post(f"{server.url}/v1/check", json={"answer": new[0]}, timeout=60).json()["warnings"]
        assert "missing" in warning
        docs.mkdir()
        tunnel.write_text(old[0])
        assert verified(old[:1]) == {True}
    [logged] = [line for line in server.log if "Answering without" in line]
    assert f"{docs} no longer exists" in logged


def test_clients_that_have_left_give_up_their_place():
    slow = SlowModel()
    long_check = {"answer": " ".join(f"Pier {n} of the bridge was rebuilt after a storm." for n in range(3000))}
    with model_server(slow) as model, cok_serve("--docs", DOCS, "--model", model.url, "--max-requests", 1) as server:
        for path, body in [
            ("/v1/chat/completions", ASKING),
            ("/v1/chat/completions", {**ASKING, "stream": True}),
            ("/v1/responses", {"input": SLOW}),
            ("/chat", ASKING),
            ("/v1/check", long_check),
        ]:
            slow.stalled.clear()
            data = json.dumps(body).encode()
            with socket.create_connection(("127.0.0.1", httpx.URL(server.url).port)) as client:
                client.sendall(
                    f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(data)}\r\n\r\n".encode()
                )
                client.sendall(data)
                assert body is long_check or slow.stalled.wait(60)
                wait_for(lambda: httpx.get(f"{server.url}/v1/models").status_code == 429)
            wait_for(lambda: httpx.get(f"{server.url}/v1/models").status_code == 200, seconds=20)
        slow.go_on.set()


def test_a_stream_gives_checked_sentences_and_signs_of_life_while_the_model_stalls(server, go_on):
    with streaming(server.url) as response:
        lines = response.iter_lines()
        first = next(line for line in lines if line.startswith("data: "))
        assert "1931 [1]" in first and "metres" not in first
        assert next(filter(None, lines)) == ": Still working"
        go_on.set()
        assert "212 metres [" in "".join(lines)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_replies_with_an_error_and_no_traceback(ending):
    slow = SlowModel()
    with (
        model_server(slow) as model,
        cok_serve("--docs", DOCS, "--model", model.url) as server,
        ThreadPoolExecutor() as pool,
    ):
        whole = pool.submit(httpx.post, f"{server.url}/v1/chat/completions", json=ASKING, timeout=60)
        with streaming(server.url) as response:
            wait_for(lambda: len(model.requests) == 2)
            server.process.send_signal(ending)
            *_, last = filter(None, response.iter_lines())
        assert "shutting down" in json.loads(last.removeprefix("data: "))["error"]["message"]
        assert whole.result().status_code == 503
        assert server.process.wait(30) in (130, -signal.SIGTERM)
        slow.go_on.set()
    assert "Traceback" not in "".join(server.log)


def test_a_reply_that_ends_soon_after_sigterm_arrives_whole():
    slow = SlowModel()
    with (
        model_server(slow) as model,
        cok_serve("--docs", DOCS, "--model", model.url) as server,
        streaming(server.url) as response,
    ):
        lines = response.iter_lines()
        assert any("[1]" in line for line in lines)  # So the models have loaded.
        server.process.terminate()
        time.sleep(0.5)  # For the server to act on it.
        slow.go_on.set()
        assert "data: [DONE]" in lines


@pytest.mark.skipif(not shutil.which("nginx"), reason="nginx is not installed")
def test_the_docs_tls_proxy_passes_on_the_page_the_key_and_each_sentence(tmp_path):
    authority, slow, trust = pytest.importorskip("trustme").CA(), SlowModel(), ssl.create_default_context()
    authority.configure_trust(trust)
    authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(tmp_path / "tls.pem")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url, key = f"https://localhost:{port}", {"Authorization": "Bearer secret"}
    options = ["--docs", DOCS, "--allow-host", "localhost"]
    with model_server(slow) as model, cok_serve(*options, "--model", model.url, COK_API_KEY="secret") as server:
        site = blocks("server.md", "nginx")[0].replace("443", f"127.0.0.1:{port}")
        site = site.replace("http://127.0.0.1:8000", server.url).replace("/etc/ssl/cok.pem", str(tmp_path / "tls.pem"))
        folders = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        frame = f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {folders} {site} }}"
        (tmp_path / "nginx.conf").write_text(frame)
        with subprocess.Popen(["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
            try:
                wait_for((tmp_path / "pid").exists)
                assert "cok-agent" in httpx.get(url, verify=trust).text
                assert httpx.get(f"{url}/chat/about", verify=trust).status_code == 401
                other_site = {**key, "Origin": "https://other.example"}
                assert httpx.get(f"{url}/chat/about", verify=trust, headers=other_site).status_code == 403
                with streaming(url, verify=trust, headers={**key, "Origin": url}) as response:
                    lines = response.iter_lines()
                    first = next(line for line in lines if line.startswith("data: "))
                    assert "1931 [1]" in first and "metres" not in first
                    slow.go_on.set()
                    assert "data: [DONE]" in lines
            finally:
                proxy.terminate()
