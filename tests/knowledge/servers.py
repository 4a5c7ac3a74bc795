"""Knowledge services on loopback: a stand-in for Wikidata's API, and a real Oxigraph and Virtuoso."""

import socket
import subprocess
import sysconfig
from contextlib import contextmanager
from pathlib import Path


def wikidata_api(entities):
    """Answers as the Action API does, from entities in its JSON. A key may be a redirect to another id."""

    def respond(request):
        fields = request.fields
        if fields["action"] == "wbsearchentities":
            hits = [hit for id, entity in entities.items() if id == entity["id"] if (hit := _hit(entity, fields))]
            return request.reply({"searchinfo": {"search": fields["search"]}, "search": hits[:7], "success": 1})
        if "titles" in fields:
            titled = {item["labels"].get("en", {}).get("value"): item for item in reversed(entities.values())}
            items = {title: titled[title] for title in fields["titles"].split("|") if title in titled}
            found = {item["id"]: item | {"sitelinks": {"enwiki": {"title": title}}} for title, item in items.items()}
            return request.reply({"entities": found | {"-1": {"missing": ""}}, "success": 1})
        ids = fields["ids"].split("|")
        if len(ids) > 50:
            return request.reply({"error": {"code": "toomanyvalues"}})
        wanted = {"id", "type", *fields["props"].split("|")}
        found = {id: {key: entities[id][key] for key in wanted & entities[id].keys()} for id in ids if id in entities}
        return request.reply({"entities": {id: found.get(id, {"id": id, "missing": ""}) for id in ids}, "success": 1})

    return respond


def _hit(entity, fields):
    labels = [name["value"] for tag in ("en", "mul") if (name := entity["labels"].get(tag))]
    aliases = [name["value"] for tag in ("en", "mul") for name in entity.get("aliases", {}).get(tag, [])]
    matched = next((name for name in labels + aliases if name.lower().startswith(fields["search"].lower())), None)
    if matched is None or entity["id"].startswith("P"):
        return None
    about = {"description": name["value"]} if (name := entity.get("descriptions", {}).get("en")) else {}
    return {"id": entity["id"], "label": (labels + aliases)[0], "match": {"language": "en", "text": matched}, **about}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def oxigraph(turtle, folder):
    """Yields the query address of a real server that holds this Turtle file. It would accept updates too."""
    program, port = Path(sysconfig.get_path("scripts"), "oxigraph"), free_port()
    subprocess.run([program, "load", "--location", folder, "--file", turtle], check=True, capture_output=True)
    command = [program, "serve", "--location", folder, "--bind", f"127.0.0.1:{port}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        try:
            assert b"Listening" in process.stderr.readline()
            yield f"http://127.0.0.1:{port}/query"
        finally:
            process.kill()


@contextmanager
def virtuoso(turtle, folder):
    """The same, with Debian's virtuoso-opensource-7-bin."""
    sql, port = free_port(), free_port()
    folder.mkdir()
    (folder / "virtuoso.ini").write_text(
        f"[Parameters]\nServerPort = 127.0.0.1:{sql}\nDisableUnixSocket = 1\nDirsAllowed = {turtle.parent}\n"
        f"[HTTPServer]\nServerPort = 127.0.0.1:{port}\nServerThreads = 4\n"
    )
    with subprocess.Popen(["virtuoso-t", "+foreground"], cwd=folder, stderr=subprocess.PIPE) as process:
        try:
            assert any(b"Server online" in line for line in process.stderr)
            load = f"exec=TTLP(file_to_string_output('{turtle}'), '', 'urn:facts');"
            subprocess.run(["isql-vt", f"127.0.0.1:{sql}", "dba", "dba", load], check=True, capture_output=True)
            yield f"http://127.0.0.1:{port}/sparql?default-graph-uri=urn:facts"
        finally:
            process.kill()
