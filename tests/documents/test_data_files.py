"""CSV, JSON, YAML, XML, e-mail and code."""

import json
import re
from email.message import EmailMessage

import pytest
import yaml

from cok_agent.documents import chunk, load_documents
from cok_agent.documents.places import place_in_file
from tests.documents.files import statements_of, text_of

TABLE = "| Shop | Town | Price (EUR) |\n| --- | --- | --- |\n| Café Müller | Umeå | 12.5 |\n| Ek, Bo | Oslo | 7 |"


@pytest.mark.parametrize(
    "saved",
    [
        'Shop,Town,Price (EUR)\nCafé Müller,Umeå,12.5\n"Ek, Bo",Oslo,7'.encode(),
        "Shop;Town;Price (EUR)\r\nCafé Müller;Umeå;12,5\r\nEk, Bo;Oslo;7\r\n".encode("cp1252"),
        "Shop\tTown\tPrice (EUR)\nCafé Müller\tUmeå\t12.5\nEk, Bo\tOslo\t7".encode("utf-16"),
        'sep=;\n;Shop;Town;"Price\n(EUR)";\n;;;;\n;Café Müller; Umeå ;12.5;\n\n;Ek, Bo;Oslo;7;'.encode("utf-8-sig"),
        "Prices, May\n\nShop|Town|Price (EUR)\nCafé Müller|Umeå|12.5\nShop|Town|Price (EUR)\nEk, Bo|Oslo|7".encode(),
    ],
    ids=range(5),
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "a.csv").write_bytes(saved)
    assert text_of(tmp_path).removeprefix("Prices, May\n\n") == TABLE


def test_tables_under_and_beside_each_other_keep_their_own_headers(tmp_path):
    (tmp_path / "a.csv").write_text("Fruit,Price,,Tool,Stock\nFig,2,,Saw,30\nPear,3,,Axe,40\n\nCity,Area\nOst,9\nVik,8")
    assert {"Fruit Pear > Price: 3.", "Tool Axe > Stock: 40.", "City Vik > Area: 8."} <= set(statements_of(tmp_path))


def test_a_file_with_decimal_commas_is_read_so_throughout(tmp_path):
    (tmp_path / "a.csv").write_text("Part;Price;Stock\nHub;1 250,5;12.000\nRim;1,250;4")
    assert text_of(tmp_path).endswith("| Hub | 1250.5 | 12000 |\n| Rim | 1.250 | 4 |")


def test_a_header_that_was_merged_before_it_was_exported_covers_its_columns(tmp_path):
    (tmp_path / "a.csv").write_text("Shop,2030,,2031,\n,Sales,Staff,Sales,Staff\nOst,510,12,640,17")
    assert text_of(tmp_path).startswith("| Shop | 2030 Sales | 2030 Staff | 2031 Sales | 2031 Staff |")


def test_json_may_have_comments_and_a_fence(tmp_path):
    (tmp_path / "a.json").write_text('```json\n// Ours\n{\n  // Was 3\n  "retries": 5, /* ok */\n}\n```\n')
    assert statements_of(tmp_path) == [" > retries: 5."]


def place_of(path, words):
    [one] = [one for one in chunk(load_documents(path)) if words in one.page_content]
    return place_in_file(one.metadata, one.page_content, one.page_content.index(words))


PARCELS = [{"id": f"K-{n}", "town": "Łódź", "weight_kg": 1000 + n} for n in range(150)]
DEPOT = {"name": "North depot", "parcels": PARCELS}
TEXTS = {
    "json": json.dumps(DEPOT, indent=2),
    "min.json": json.dumps(DEPOT, separators=(",", ":")),
    "jsonl": "\n".join(map(json.dumps, PARCELS)),
    "yaml": "# Zoë's list\n" + yaml.safe_dump(DEPOT, sort_keys=False, allow_unicode=True),
    "xml": '<?xml version="1.0"?>\n<depot name="North depot">\n'
    + "".join(f'<parcel id="{one["id"]}">\n<weight_kg>{one["weight_kg"]}</weight_kg></parcel>\n' for one in PARCELS)
    + "</depot>",
}


@pytest.mark.parametrize("suffix", TEXTS)
def test_a_long_file_is_cut_between_records_and_a_quote_knows_its_line(tmp_path, suffix):
    (tmp_path / f"a.{suffix}").write_text(TEXTS[suffix], encoding="utf-8")
    weights = [one for one in statements_of(tmp_path) if "weight" in one]
    said = [one[one.rindex("id K-") :].replace(", town Łódź", "") for one in weights]
    assert said == [f"id K-{n} > weight: {1000 + n} kg." for n in range(150)]
    assert suffix == "jsonl" or all("North depot" in one for one in weights)
    assert place_of(tmp_path, "1120") == f"line {TEXTS[suffix].partition('1120')[0].count(chr(10)) + 1}"


def test_a_long_string_is_read_as_prose_under_its_record(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps([{"title": "Ferries", "body": "They sail.\n" * 200 + "It is far."}]))
    assert statements_of(tmp_path)[-1] == "Ferries, body > It is far."


def test_code_stays_code_and_knows_its_lines(tmp_path):
    (tmp_path / "a.py").write_text("".join(f"# Step {n}\ndef f{n}():\n    return {n}\n\n" for n in range(99)))
    assert all(one.page_content.startswith("```python\n# Step") for one in chunk(load_documents(tmp_path)))
    assert place_of(tmp_path, "def f80") == "line 322"


def test_installed_packages_are_counted_and_not_read(tmp_path, caplog):
    for name in ["node_modules/x.js", "env/pyvenv.cfg", "env/x.py", "package-lock.json", "a.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("[1]")
    assert len(load_documents(tmp_path)) == 1
    assert "Passed over 3 files or folders" in caplog.text


@pytest.mark.parametrize("is_html", [False, True])
def test_a_long_thread_keeps_each_remark_with_its_writer(tmp_path, caplog, is_html):
    message = EmailMessage()
    message["From"], message["Subject"] = "Zoë Ost <zoe@example.org>", "Hall"
    own, quoted = "It is fine. " * 70 + "I will pay in Łódź.", "It is big. " * 70 + "I will book."
    if is_html:
        html = f"<p>{own}<p>On 3 May, Bo Ek wrote:<blockquote>{quoted}</blockquote>"
        message.set_content(html, "html", "iso-8859-2")
    else:
        message.set_content(f"{own}\n\nOn 3 May, Bo Ek wrote:\n> {quoted}", charset="iso-8859-2")
    message.add_attachment(b"x", "image", "png", filename="plan.png")
    (tmp_path / "a.eml").write_bytes(bytes(message))
    assert [one for one in statements_of(tmp_path) if "I will" in one] == [
        "Hall, Written by Zoë Ost > I will pay in Łódź.",
        "Hall, Written by Bo Ek > I will book.",
    ]
    assert "attachments, which are left out (plan.png)" in caplog.text


def test_a_mailbox_holds_several_messages(tmp_path):
    message = "From x Mon Jan 1\nFrom: {0}\nSubject: Hi\n\nI am {0}.\n\n"
    (tmp_path / "a.mbox").write_text(message.format("Ann") + message.format("Bo"))
    assert [one.metadata["headings"] for one in load_documents(tmp_path)] == [["Written by Ann"], ["Written by Bo"]]


def test_a_row_with_a_stray_comma_is_left_out_and_named(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("Name,Town,Age\nEk, Bo,Oslo,40\nAnn,Vik,31\n")
    assert text_of(tmp_path) == "| Name | Town | Age |\n| --- | --- | --- |\n| Ann | Vik | 31 |"
    assert "more cells than their header, which are left out (2)" in caplog.text


def test_a_section_goes_on_in_later_chunks(tmp_path):
    rows = "".join(f"{name},,\n" + "".join(f"P{n},{name[0]}{n},1\n" for n in range(99)) for name in ("Boats", "Cars"))
    (tmp_path / "a.csv").write_text("Part,Code,Stock\n" + rows)
    expected = [f"{name}, Part P{n} > Code: {name[0]}{n}." for name in ("Boats", "Cars") for n in range(99)]
    assert [one for one in statements_of(tmp_path) if "Code:" in one] == expected
    assert place_of(tmp_path, "C98") == "row 201"


@pytest.mark.parametrize(
    "data",
    [
        {"day": list(range(300)), "rain_mm": list(range(1000, 1300))},
        {"columns": ["day", "rain_mm"], "rows": [[n, 1000 + n] for n in range(300)]},
        [["day", "rain_mm"], *([n, 1000 + n] for n in range(300))],
    ],
    ids=range(3),
)
def test_long_lists_keep_their_rows_and_columns(tmp_path, data):
    (tmp_path / "a.json").write_text(json.dumps(data))
    assert "day 299 > rain: 1299 mm." in statements_of(tmp_path)


@pytest.mark.parametrize(
    ("name", "dead", "kept"),
    [
        ("a.py", "# TIMEOUT = 90\n# connect(host, 2)", "# A timeout = 0 means that it waits.\nTIMEOUT = 30"),
        ("a.js", "// const port = 80;\n/*\nlisten(80);\n*/", "// The port is fixed (see below)\nlisten(443);"),
        ("a.ini", "; size = 80", "size = 5"),
    ],
)
def test_code_that_is_commented_out_is_no_source(tmp_path, name, dead, kept):
    (tmp_path / name).write_text(f"{dead}\n{kept}")
    assert kept in text_of(tmp_path) and not {"90", "80", "2"} & set(re.findall(r"\d+", text_of(tmp_path)))
    assert place_of(tmp_path, kept) == f"line {dead.count(chr(10)) + 2}"


def test_restructured_text_has_headings_and_tables_but_no_comments(tmp_path):
    (tmp_path / "a.rst").write_text(
        "Plans\n=====\n\n.. It was\n   99 GB.\n\nDisk\n~~~~\n\n"
        "==== =====\nPlan Size\n==== =====\nPro  50 GB\n==== =====\n\n"
        ".. code-block:: sh\n\n   df -h\n"
    )
    assert text_of(tmp_path).split("\n\n") == [
        "# Plans",
        "",
        "## Disk",
        "| Plan | Size |\n| --- | --- |\n| Pro | 50 GB |",
        "```sh\ndf -h\n```\n",
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.vtt",
            "WEBVTT\n\nNOTE draft\n\n00:01.000 --> 00:02.000\n<v Ann Ek>I will book</v>\n\n"
            "00:02.000 --> 00:03.000\n<v Ann Ek>the <i>hall</i>.</v>\n\n00:03.000 --> 00:04.000\n<v Bo>I pay.",
        ),
        (
            "a.srt",
            "1\n00:00:01,000 --> 00:00:02,000\nAnn Ek: I will book\n\n2\n00:00:02,000 --> 00:00:03,000\nthe hall.\n\n"
            "3\n00:00:03,000 --> 00:00:04,000\nBo: I pay.\n",
        ),
    ],
)
def test_captions_are_whole_sentences_under_their_speakers(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert statements_of(tmp_path) == [" > Ann Ek: I will book the hall.", " > Bo: I pay."]
    assert place_of(tmp_path, "I pay") == f"line {text.partition('I pay')[0].count(chr(10)) + 1}"


def test_a_list_table_is_a_table(tmp_path):
    (tmp_path / "a.rst").write_text(
        ".. list-table::\n  :header-rows: 1\n\n  * - Plan\n    - Pace\n  * - Free\n    - slow"
    )
    assert statements_of(tmp_path)[-1] == "Plan Free > Pace: slow."
