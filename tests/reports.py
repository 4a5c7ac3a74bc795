"""Reports written by hand, for tests of how they are shown."""

import re

_VERDICTS = {"«": "supported", "‹": "unknown", "⟦": "contradicted"}


def reference(text, **fields):
    empty = dict.fromkeys(["id", "title", "url", "page"])
    return {"number": 1, "kind": "document", "source": 0, "text": text, "metadata": {}, **empty, **fields}


def marked(written, source=None):
    """A report whose claims are written as «supported», ‹unknown› and ⟦contradicted⟧. They quote all of `source`."""
    source = source or reference("What the source says.")
    evidence = [{"reference": 1, "quote": source["text"], "start": 0, "end": len(source["text"])}]
    answer, text, spans = "", "", []
    for part in re.split("([«‹⟦].*?[»›⟧])", written):
        verdict = _VERDICTS.get(part[:1])
        words = part[1:-1] if verdict else part
        answer, text = answer + words, text + words
        if verdict:
            text += " [1]" if verdict == "supported" else " [?]"
            place = {"start": len(answer) - len(words), "end": len(answer), "marker": [len(text) - 3, len(text)]}
            spans.append({**place, "verdict": verdict, "score": 1, "evidence": evidence * (verdict != "unknown")})
    lists = {key: [] for key in ("triples", "history", "warnings")}
    return {"answer": answer, "text": text, "status": "partial", "spans": spans, "references": [source], **lists}
