import os
import zipfile

import docx
import pytest

from cok_agent.documents import chunk, load_documents, loading
from cok_agent.documents.formats import pdf
from cok_agent.documents.formats.html import html_to_markdown
from cok_agent.errors import InputError
from tests.documents.files import SCAN, write_folder, write_pdf

TEXT = "# Café Müller\n\nZoë paid €12 for “crème brûlée” – twice.\nIt was 4 °C.\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_text_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    path = tmp_path / "NOTES.TXT"
    path.write_bytes(TEXT.replace("\n", newline).encode(encoding))
    [document] = load_documents(path)
    assert document.page_content == TEXT
    assert document.metadata == {"title": "Café Müller", "source": str(path)}


@pytest.mark.parametrize(
    "text", ["é", "Łódź, 東京 and Київ", "┌─┬─┐\n│×│÷│\n└─┴─┘ ±±± ¶¶¶ §§§", "a;b;c|{}[]<>~~~^^^ ü"]
)
def test_short_or_odd_utf8_is_not_taken_for_another_encoding(text):
    assert loading.decode(text.encode()) == text


@pytest.mark.parametrize("sign", "€£°é")
@pytest.mark.parametrize("rows", [1, 3, 30])
def test_table_full_of_signs_stays_utf8(sign, rows):
    text = "| Model | Tank (L) | Noise (dB) | Price |\n|---|---|---|---|\n"
    text += f"| Mini | 2.0 | 36 | {sign}149 |\n" * rows
    assert loading.decode(text.encode()) == text


def test_pdf_keeps_page_numbers_and_joins_wrapped_lines(tmp_path):
    sentence = "The bridge across the river Orlen was designed by Mira Tovald and Jonas Reit and opened in May 1932."
    pages = load_documents(write_pdf(tmp_path / "a.pdf", "Contents", "", f"History\n{sentence}"))
    assert [(page.metadata["page"], page.page_content) for page in pages] == [
        (1, "Contents"),
        (3, f"History\n{sentence}"),
    ]


def test_pdf_keeps_the_rows_of_a_table_apart(tmp_path):
    rows = "Heron X1 folding drone for forests 31 1,400 2019\nHeron X2 folding drone for bridges 42 1,900 2024"
    assert load_documents(write_pdf(tmp_path / "a.pdf", rows))[0].page_content == rows


def test_pdf_that_only_restricts_editing_is_read(tmp_path):
    [page] = load_documents(write_pdf(tmp_path / "a.pdf", "Open to all.", password=""))
    assert page.page_content == "Open to all."


def test_docx_keeps_headings_lists_and_tables(tmp_path):
    document = docx.Document()
    document.add_heading("Drones", 0)
    document.add_heading("Prices", 2)
    document.add_paragraph("Cheap & small <1 kg", style="List Bullet")
    table = document.add_table(2, 2)
    for cell, text in zip(table._cells, ["Model", "Price", "Heron", "1,900"], strict=True):
        cell.text = text
    document.save(tmp_path / "a.docx")
    [only] = chunk(load_documents(tmp_path / "a.docx"))
    assert only.metadata["headings"] == ["Drones", "Prices"]
    assert only.page_content.endswith("Cheap & small <1 kg\n\n| Model | Price |\n| --- | --- |\n| Heron | 1,900 |")


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>Un<b>brok</b>en\n <i>words</i> &amp; signs<p>Next", "Unbroken words & signs\n\nNext"),
        ("<script>x = '<p>no'</script><style>p{}</style><!-- no -->Yes", "Yes"),
        ("<h2><a>Top</a></h2><ul><li><p>One</p><li>Two</ul>", "## Top\n\n- One\n- Two"),
        ("<h2></h2>Plain<br>line", "Plain\nline"),
        ("<table><tr><td>a<td><p>b<p>c<tr><td>4<td>5</table>End", "| a | b c |\n| --- | --- |\n| 4 | 5 |\n\nEnd"),
        ("Opened in 1932<sup>4</sup>", "Opened in 1932⁴"),
        ("Run:<pre># comment\nls</pre>", "Run:\n\n```\n# comment\nls\n```"),
        ("<p hidden>No<p style='display: none'>No<p>Was <s>$9</s><del>$8</del> $7", "Was $7"),
        ("<style>.a, #b p {display:none} .a.on{display:block}</style><i class=a>No</i><i class='a on'>Yes", "Yes"),
        ("<style>@media print { .a {display:none} }</style><p class=a>Yes", "Yes"),
        ("<p><input type=checkbox checked>Tea <input type=checkbox>Milk", "☒ Tea ☐ Milk"),
        ("Plan: <select><option>Free<option selected>Pro</select>", "Plan: Pro"),
        ("<ol start=4><li>Pay<ul><li>now</ul><li>Go</ol>", "4. Pay\n  - now\n5. Go"),
        ("<dl><dt>Span<dd>80 m<dt>Built<dd>1932</dl>", "Span: 80 m\n\nBuilt: 1932"),
        (
            "<table><tr><th>Span<td>long<tr><th>Use<td>rail</table>",
            "|  |  |\n| --- | --- |\n| Span | long |\n| Use | rail |",
        ),
        ("<table><tr><td><h1>Top</h1><td><p>Body</table>", "# Top\n\nBody"),
        ("<div><span>Seats</span><span>12</span><span>4 free</span></div>", "Seats 12 · 4 free"),
        ("<p><span>In 20</span><span>24</span><div><span>Un</span><span>cut</span></div>", "In 2024\n\nUncut"),
        ("<li><img alt='Not included'>SSO<li><img alt='A cat'>Pets", "✗ SSO\n\nPets"),
        (
            "<table><tr><th>A<th>B<th>C<tr><td><svg><title>Yes</title></svg><td><i class='fa fa-times'></i>"
            "<td><img alt=Linux></table>",
            "| A | B | C |\n| --- | --- | --- |\n| ✓ | ✗ | Linux |",
        ),
        ("<div>" * 5_000 + "Deep", "Deep"),
        ("Cut off" + "<a " * 5_000, "Cut off"),
    ],
    ids=range(22),
)
def test_html_gives_its_visible_text(html, text):
    assert html_to_markdown(html) == (text, None)


def test_html_is_read_in_the_encoding_that_it_declares(tmp_path):
    (tmp_path / "a.html").write_bytes('<meta charset="iso-8859-2"><p>Łódź'.encode("iso8859_2"))
    assert load_documents(tmp_path)[0].page_content == "Łódź"


def test_an_upload_is_read_like_a_file():
    [document] = loading.read_upload("notes.TXT", b"Hello.")
    assert (document.page_content, document.metadata) == ("Hello.", {"source": "notes.TXT"})
    with pytest.raises(InputError, match=r"a\.exe is in an unknown format"):
        loading.read_upload("a.exe", b"MZ")


def test_whoever_uploads_a_file_hears_what_was_left_out(tmp_path):
    heard = []
    loading.read_upload("a.pdf", write_pdf(tmp_path / "a.pdf", "Typed.", SCAN).read_bytes(), heard.append)
    assert [line.partition(",")[0] for line in heard] == ["a.pdf has scanned pages"]


def test_html_title_is_the_pages_and_not_an_icons():
    assert html_to_markdown("<title>A\n page</title><svg><title>Icon</title></svg>Text") == ("Text", "A page")


BROKEN = {
    "scanned": lambda folder: write_pdf(folder / "bad.pdf", SCAN),
    "encrypted": lambda folder: write_pdf(folder / "bad.pdf", "Secret", password="x"),
    "damaged or no PDF": lambda folder: (folder / "bad.pdf").write_bytes(b"%PDF-1.4 cut"),
    "cut short: save": lambda folder: (folder / "bad.docx").write_bytes(b"PK\x03\x04 cut"),
    "no XLSX": lambda folder: (folder / "bad.xlsx").write_text("a,b"),
    "before 2007": lambda folder: (folder / "bad.xlsx").write_bytes(b"\xd0\xcf\x11\xe0"),
    "rename it to end in .docx": lambda folder: docx.Document().save(folder / "bad.pptx"),
    "holds DOCX under another name": lambda folder: docx.Document().save(folder / "bad.csv"),
    "no captions": lambda folder: (folder / "bad.srt").write_text("Just words."),
    "no sound JSON at line 2, from 'oops": lambda folder: (folder / "bad.json").write_text('{"a": 1,\n"b": oops}'),
    "cut short at line 2": lambda folder: (folder / "bad.json").write_text('{"a": 1,\n"b": [2'),
    "no sound YAML": lambda folder: (folder / "bad.yaml").write_text("a: [1"),
    "no sound XML": lambda folder: (folder / "bad.xml").write_text("<a><b></a>"),
    "nested past the limit": lambda folder: (folder / "bad.json").write_text("[" * 9999 + "]" * 9999),
    "never closed": lambda folder: (folder / "bad.csv").write_text('a,b\n1,"2\n3,4\n5,6\n'),
    "no e-mail": lambda folder: (folder / "bad.eml").write_text("Just words."),
    "earlier answer": lambda folder: (folder / "bad.json").write_text('{"answer": "", "spans": [], "references": []}'),
    "cells, which is the limit": lambda folder: (folder / "bad.html").write_text(
        "<table>" + "<tr><td rowspan=999 colspan=999>a<td>b" * 999
    ),
    "not text": lambda folder: (folder / "bad.txt").write_bytes(bytes(range(256)) * 9),
    "no text": lambda folder: (folder / "bad.txt").write_text(" \n"),
    "unknown format": lambda folder: (folder / "bad.odt").write_text("x"),
    "not a regular file": lambda folder: os.mkfifo(folder / "bad.txt"),
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_file_is_an_error_alone_and_a_warning_among_others(tmp_path, caplog, cause):
    BROKEN[cause](tmp_path)
    with pytest.raises(InputError, match=f"bad.*{cause}"):
        load_documents(*tmp_path.iterdir())
    assert [one.page_content for one in load_documents(write_folder(tmp_path, good="Fine."))] == ["Fine."]
    [warning] = caplog.messages
    assert "bad." in warning and cause in warning


def test_scanned_pages_among_others_are_named(tmp_path, caplog):
    assert len(load_documents(write_pdf(tmp_path / "a.pdf", "Typed.", SCAN, "Typed too."))) == 2
    assert "scanned pages, which are left out (2)" in caplog.text


def test_files_past_the_limit_are_refused_unread(tmp_path):
    with (tmp_path / "huge.txt").open("wb") as file:
        file.truncate(60 << 20)
    with zipfile.ZipFile(tmp_path / "huge.docx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", b" " * (60 << 20))
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="holds 60 MB, and the limit is 50 MB"):
            load_documents(path)


def test_a_folder_is_walked_past_hidden_files_and_loops(tmp_path, caplog):
    write_folder(tmp_path, a="A", **{".hidden": "no", "~$lock": "no"})
    write_folder(tmp_path / "below", b="B")
    (tmp_path / "below" / "loop").symlink_to(tmp_path)
    (tmp_path / "photo.png").write_bytes(b"\x89PNG")
    assert [one.page_content for one in load_documents(tmp_path)] == ["A", "B"]
    assert caplog.messages == ["Passed over 1 file or folder that is generated or in an unknown format (.png: 1)."]


def test_a_missing_path_and_an_empty_folder_are_named(tmp_path):
    with pytest.raises(InputError, match="nowhere does not exist"):
        load_documents(tmp_path / "nowhere")
    with pytest.raises(InputError, match="No readable document"):
        load_documents(tmp_path)


def test_the_limit_holds_for_what_a_pdf_unpacks_to_but_not_for_its_pictures(tmp_path, monkeypatch):
    monkeypatch.setattr(pdf, "MAX_TEXT_FILE", 5000)
    assert len(load_documents(write_pdf(tmp_path / "a.pdf", "Typed.", SCAN))) == 1
    for pages in (["word " * 1200], ["word " * 200] * 6):
        with pytest.raises(InputError, match=r"a.pdf unpacks to over .* the limit"):
            load_documents(write_pdf(tmp_path / "a.pdf", *pages))
