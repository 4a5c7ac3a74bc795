"""Word, Excel and PowerPoint files read as they are shown."""

import datetime

import docx
import openpyxl
import pptx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from openpyxl.styles import Font
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Inches

from cok_agent.documents import chunk, load_documents
from cok_agent.documents.places import place_in_file
from tests.documents.files import statements_of, text_of


def saved(document, path):
    document.save(path)
    return path


def run(text, marks=""):
    return f'<w:r><w:rPr>{marks}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


@pytest.mark.parametrize(
    ("xml", "text"),
    [
        (run("$40 ", "<w:strike/>") + run("$25"), "$25"),
        (run("$40 ", "<w:vanish/>") + run("$25", '<w:strike w:val="0"/>'), "$25"),
        (f"<w:del>{run('$40')}</w:del><w:moveFrom>{run('$30')}</w:moveFrom><w:ins>{run('$25')}</w:ins>", "$25"),
        (run("10") + run("6", '<w:vertAlign w:val="superscript"/>'), "10⁶"),
        ('<w:r><w:sym w:font="Wingdings" w:char="F0A8"/></w:r>' + run(" Tea"), "☐ Tea"),
        (
            "<w:r><w:fldChar><w:ffData><w:checkBox><w:default w:val='0'/><w:checked/></w:checkBox></w:ffData>"
            "</w:fldChar></w:r>" + run("Tea"),
            "☒ Tea",
        ),
        (
            run("Pay.") + f"<w:r><w:pict><w:txbxContent><w:p>{run('Boxed.')}</w:p></w:txbxContent></w:pict></w:r>",
            "Pay.\n\nBoxed.",
        ),
    ],
    ids=range(7),
)
def test_word_gives_what_would_print(tmp_path, xml, text):
    document = docx.Document()
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w')}>{xml}</w:p>"))
    assert text_of(saved(document, tmp_path / "a.docx")) == text


def test_word_clauses_have_their_numbers(tmp_path):
    document = docx.Document()
    forms = [("decimal", "%1."), ("decimal", "%1.%2"), ("lowerRoman", "(%3)")]
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{form}"/><w:lvlText w:val="{label}"/></w:lvl>'
        for depth, (form, label) in enumerate(forms)
    )
    numbering = document.part.numbering_part.element
    numbering.append(parse_xml(f'<w:abstractNum {nsdecls("w")} w:abstractNumId="90">{levels}</w:abstractNum>'))
    list_id = numbering.add_num(90).numId
    for depth in [0, 1, 0, 1, 2, 2, 1]:
        numbers = document.add_paragraph("Pay.")._p.get_or_add_pPr().get_or_add_numPr()
        numbers.get_or_add_numId().val, numbers.get_or_add_ilvl().val = list_id, depth
    labels = [
        one.removesuffix(" Pay.").rpartition("> ")[2] for one in statements_of(saved(document, tmp_path / "a.docx"))
    ]
    assert labels == ["1.", "1.1", "2.", "2.1", "(i)", "(ii)", "2.2"]


DOSES = [
    ["Drug", "Group", "Dose (mg)", ""],
    ["", "", "Start", "Top"],
    ["Avex", "Adults", 20, 80],
    ["", "Children", 5, 15],
]
MERGED = [(0, 0, 1, 0), (0, 1, 1, 1), (0, 2, 0, 3), (2, 0, 3, 0)]


def fill(table):
    for top, left, bottom, right in MERGED:
        table.cell(top, left).merge(table.cell(bottom, right))
    for row, values in enumerate(DOSES):
        for column, value in enumerate(values):
            if value:
                table.cell(row, column).text = str(value)


def doses_in_word(folder):
    document = docx.Document()
    fill(document.add_table(4, 4))
    return saved(document, folder / "a.docx")


def doses_in_powerpoint(folder):
    deck = pptx.Presentation()
    fill(deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_table(4, 4, 0, 0, 9000, 9000).table)
    return saved(deck, folder / "a.pptx")


def doses_in_excel(folder):
    book = openpyxl.Workbook()
    for row in DOSES:
        book.active.append(row)
    for top, left, bottom, right in MERGED:
        book.active.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    return saved(book, folder / "a.xlsx")


@pytest.mark.parametrize("write", [doses_in_word, doses_in_powerpoint, doses_in_excel])
def test_merged_cells_and_stacked_headers_shift_no_value(tmp_path, write):
    assert statements_of(write(tmp_path))[-2:] == [
        "Drug Avex, Group Children > Dose Start: 5 mg.",
        "Drug Avex, Group Children > Dose Top: 15 mg.",
    ]


@pytest.mark.parametrize(
    ("value", "form", "shown"),
    [
        (0.125, "0.0%", "12.5%"),
        (-1250.5, '"$"#,##0.00;[Red]("$"#,##0.00)', "-$1,250.5"),
        (700, "#,##0.00\\ [$€-407]", "700 €"),
        (18, '0 "kg"', "18 kg"),
        (2134, "00000", "02134"),
        (4_800_000, '0.0,,"M"', "4.8 M"),
        (0.1 + 0.2, "General", "0.3"),
        (datetime.date(2030, 3, 9), "dd/mm/yyyy", "2030-03-09"),
        (datetime.date(2030, 3, 1), "mmm-yy", "March 2030"),
        (datetime.timedelta(hours=37, minutes=30), "[h]:mm", "37:30 (37.5 hours)"),
        (-50, '0" CR";0" DR"', "50 DR"),
        (-50, '0" kg";[Red]-0" kg"', "-50 kg"),
        (2500, '[>=1000000]0.0,,"M";[>=1000]0.0,"K";0', "2.5 K"),
    ],
)
def test_a_cell_has_what_its_format_adds(tmp_path, value, form, shown):
    book = openpyxl.Workbook()
    book.active["C5"], book.active["C5"].number_format = value, form
    assert text_of(saved(book, tmp_path / "a.xlsx")) == shown


def test_a_workbook_leaves_out_what_is_hidden_and_a_quote_knows_its_row(tmp_path, caplog):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Prices"
    for row in [["Price list"], [], ["Part", "Price", "Cost"], *([f"P{n}", 100 + n, 55555] for n in range(4, 200))]:
        sheet.append(row)
    sheet["B6"].font, sheet["B7"] = Font(strike=True), "=B4*2"
    sheet.row_dimensions[5].hidden = sheet.column_dimensions["C"].hidden = True
    book.create_sheet("Old").sheet_state = "hidden"
    book["Old"]["A1"] = 55555
    text = text_of(saved(book, tmp_path / "a.xlsx"))
    assert "| P4 | 104 |\n| P6 |  |\n| P7 |  |" in text and "55555" not in text
    assert "formulas without results, which are left out (Prices)" in caplog.text
    [one] = [one for one in chunk(load_documents(tmp_path)) if "P150" in one.page_content]
    assert place_in_file(one.metadata, one.page_content, one.page_content.index("P150")) == "sheet Prices, row 150"


def test_slides_have_their_numbers_notes_and_charts(tmp_path):
    deck = pptx.Presentation()
    hidden, shown = (deck.slides.add_slide(deck.slide_layouts[1]) for _ in range(2))
    hidden.shapes.title.text, shown.shapes.title.text = "Draft", "Plans"
    hidden.element.set("show", "0")
    shown.placeholders[1].text = "Open in May\nHire two cooks"
    shown.notes_slide.notes_text_frame.text = "Mention the rent."
    data = CategoryChartData()
    data.categories = ["North", "South"]
    data.add_series("Sales", [12, 30])
    shown.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9000, 9000, data)
    [slide] = load_documents(saved(deck, tmp_path / "a.pptx"))
    assert place_in_file(slide.metadata, slide.page_content) == "slide 2"
    assert slide.page_content.startswith("# Plans\n\n- Open in May\n- Hire two cooks\n\n")
    assert slide.page_content.endswith("| South | 30 |\n\nMention the rent.")


def test_a_page_header_is_read_once_and_under_no_heading(tmp_path):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Lease L-9, from 1 May 2030\tPage 1 of 4"
    document.add_heading("Rent", 2)
    document.add_section()
    assert statements_of(saved(document, tmp_path / "a.docx"))[1:] == [" > Lease L-9, from 1 May 2030"]


def test_a_comparison_keeps_each_column_under_its_heading(tmp_path):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[4])
    for index, text in enumerate(["Ferries", "Ost", "Takes cars\nSails daily", "Vik", "Takes bikes"]):
        slide.placeholders[index].text = text
    assert {"Ferries, Ost > Sails daily", "Ferries, Vik > Takes bikes"} <= set(
        statements_of(saved(deck, tmp_path / "a.pptx"))
    )


@pytest.mark.parametrize(
    "rows",
    [
        [["92%", "$3.4M"], ["On time", "Sales"], ["18", "7"], ["Boats", "Ports"]],
        [["On time", "Sales"], ["92%", "$3.4M"], ["Boats", "Ports"], ["18", "7"]],
        [["On time", "92%"], ["Sales", "$3.4M"], ["Boats", "18"], ["Ports", "7"]],
        [["92%\nOn time", "$3.4M\nSales"], ["18\nBoats", "7\nPorts"]],
    ],
    ids=range(4),
)
def test_a_figure_on_a_slide_has_its_label(tmp_path, rows):
    assert text_of(slide_of_boxes(tmp_path, rows)) == "On time: 92%\n\nSales: $3.4M\n\nBoats: 18\n\nPorts: 7"


def slide_of_boxes(folder, rows):
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_group_shape().shapes
    for y, row in enumerate(rows):
        for x, text in enumerate(row):
            shapes.add_textbox(Inches(3 * x), Inches(y), Inches(2), Inches(0.8)).text_frame.text = text
    return saved(deck, folder / "a.pptx")


def test_paragraphs_that_tabs_cut_into_columns_are_a_table(tmp_path):
    document = docx.Document()
    for line in ["From:\tAnn", "Item\tCount\t\tPrice", "Apron\t2\t$15"]:
        document.add_paragraph(line)
    assert text_of(saved(document, tmp_path / "a.docx")) == (
        "From: Ann\n\n| Item | Count | Price |\n| --- | --- | --- |\n| Apron | 2 | $15 |"
    )


def test_a_card_keeps_its_price_and_its_text_under_its_name(tmp_path):
    cards = [["Lite", "Pro"], ["$10", "$25"], ["It has mail.", "It has a phone."]]
    assert {" > Pro: $25", "Pro > It has a phone."} <= set(statements_of(slide_of_boxes(tmp_path, cards)))


def test_figures_in_a_grid_get_no_single_label(tmp_path):
    grid = [["Site", "In", "Out"], ["Ost", "10", "12"], ["Vik", "20", "25"]]
    assert text_of(slide_of_boxes(tmp_path, grid)).split() == [cell for row in grid for cell in row]
