"""A PDF keeps its tables, columns and headings, and loses its running headers."""

import pytest
from fpdf import FPDF

from cok_agent.documents import chunk, load_documents
from tests.documents.files import statements_of, text_of

STORY = (
    "The company was founded by two brothers who had bought a steamer after the war, and it carried mail and cattle "
    "between the islands for thirty years before the county took it over and built a new harbour for the car ferries."
)


@pytest.fixture
def pdf():
    pdf = FPDF()
    pdf.set_font("Helvetica", size=11)
    pdf.add_page()
    return pdf


def saved(pdf, folder):
    pdf.output(folder / "a.pdf")
    return folder / "a.pdf"


@pytest.mark.parametrize("borders", ["ALL", "NONE", "HORIZONTAL_LINES", "SINGLE_TOP_LINE"])
@pytest.mark.parametrize("align", ["LEFT", "CENTER", "RIGHT"])
def test_a_table_keeps_its_empty_and_wrapped_cells(pdf, tmp_path, borders, align):
    rows = [
        ["Route", "Trips", "Cars", "Remark"],
        ["Ost", "", "40", "runs only when the sea is calm"],
        ["Vik", "7", "", "new"],
    ]
    pdf.multi_cell(0, 5, STORY, new_x="LMARGIN")
    pdf.ln(6)
    with pdf.table(rows, borders_layout=borders, text_align=align, width=150, line_height=5, padding=1.5):
        pass
    assert text_of(saved(pdf, tmp_path)).splitlines() == [
        STORY,
        "",
        *(f"| {' | '.join(row)} |" for row in [rows[0], ["---"] * 4, *rows[1:]]),
    ]


def test_a_table_keeps_its_header_over_pages(pdf, tmp_path):
    with pdf.table([["Part", "Mass (kg)"], *([f"P{n}", f"{n}.5"] for n in range(90))], repeat_headings=0):
        pass
    masses = [one for one in statements_of(saved(pdf, tmp_path)) if "Mass" in one]
    assert masses == [f"Part P{n} > Mass: {n}.5 kg." for n in range(90)]


def test_a_turned_page_is_read_upright(pdf, tmp_path):
    with pdf.rotation(90, 100, 100):
        for y, row in enumerate([["Part", "Mass"], ["Axle", "12"], ["Hub", "3"]]):
            for x, cell in enumerate(row):
                pdf.text(50 + 30 * x, 100 + 6 * y, cell)
    assert statements_of(saved(pdf, tmp_path))[-1] == "Part Hub > Mass: 3."


def test_columns_are_read_one_after_the_other(pdf, tmp_path):
    with pdf.text_columns(ncols=3, balance=True, text_align="J") as columns:
        columns.write(f"{STORY} " * 4)
    assert text_of(saved(pdf, tmp_path)).split() == STORY.split() * 4


def test_a_sentence_is_whole_across_pages_and_running_lines_are_kept_once(tmp_path):
    class Report(FPDF):
        def header(self):
            self.cell(0, 12, "Ferry review 2030", new_x="LMARGIN", new_y="NEXT")

        def footer(self):
            self.set_y(-12)
            self.cell(0, 5, f"Internal, sheet {self.page_no()}")

    pdf = Report()
    pdf.set_font("Helvetica", size=11)
    pdf.add_page()
    pdf.multi_cell(100, 6, f"{STORY} " * 30)
    text = text_of(saved(pdf, tmp_path))
    assert (text.count(STORY), text.count("Ferry review"), text.count("Internal")) == (30, 1, 1)


def test_headings_hold_on_later_pages(pdf, tmp_path):
    pdf.write_html(f"<h1>Ferries</h1><p>{STORY}</p><p><b>Fares</b></p><p>They are low.</p>")
    pdf.add_page()
    pdf.write_html("<p>Dogs ride free.</p>")
    last = chunk(load_documents(saved(pdf, tmp_path)))[-1]
    assert (last.page_content, last.metadata["headings"]) == ("Dogs ride free.", ["Ferries", "Fares"])


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("The fee is $450<sup>1</sup> for each.", "The fee is $450 for each."),
        ("It held 10<sup>6</sup> cells.", "It held 10⁶ cells."),
        ("Use a <sup>3</sup>/<sub>8</sub> inch bolt.", "Use a 3/8 inch bolt."),
        ("The fee is <s>$40</s> $25 a day.", "The fee is $25 a day."),
    ],
)
def test_raised_and_struck_text_changes_no_number(pdf, tmp_path, html, text):
    pdf.write_html(html)
    assert statements_of(saved(pdf, tmp_path)) == [f" > {text}"]


def test_a_typed_table_keeps_its_header_over_pages(pdf, tmp_path):
    pdf.multi_cell(0, 5, f"{STORY} " * 14, new_x="LMARGIN")
    pdf.set_font("Courier", size=9)
    rows = [
        f"key{chr(97 + n % 26) * (1 + n // 26):6}{'Colours' if n == 5 else 'Text':8}Sets a thing" for n in range(50)
    ]
    for line in ["", "Key      Type    Use", "-" * 30, *rows]:
        pdf.cell(0, 5, line, new_x="LMARGIN", new_y="NEXT")
    found = statements_of(saved(pdf, tmp_path))
    assert sum(one.endswith("> Use: Sets a thing.") for one in found) == 50
    assert "Key keyf > Type: Colours." in found


def test_addresses_side_by_side_are_read_down(pdf, tmp_path):
    with pdf.table([["From:", "To:"], ["Ost AB", "Vik Ltd"], ["Oslo", "Leeds"]], first_row_as_headings=False):
        pass
    assert text_of(saved(pdf, tmp_path)) == "From: Ost AB, Oslo\nTo: Vik Ltd, Leeds"
