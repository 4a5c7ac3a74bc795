"""Values stay with their rows, records, headers and units."""

import json

import pytest

from cok_agent import check
from cok_agent.language.tables import header_above
from cok_agent.statements import read_statements


def said(text, title=""):
    return [f"{one.context} > {one.text}" for one in read_statements(text, title)]


def table(*rows):
    lines = [f"| {row} |" for row in rows]
    return "\n".join([lines[0], "|---" * (rows[0].count("|") + 1) + "|", *lines[1:]])


@pytest.mark.parametrize(
    ("header", "cell", "text"),
    [
        ("Dose (mcg)", "50", "Dose: 50 mcg."),
        ("Dose [mg/kg]", "2-4", "Dose: 2-4 mg/kg."),
        ("Length, cm", "7.5", "Length: 7.5 cm."),
        ("Time in minutes", "45", "Time: 45 minutes."),
        ("Grant (£000)", "740", "Grant: £740 thousand."),
        ("Sales ($m)", "(12.5)", "Sales: -$12.5 million."),
        ("Sales (AED m)", "95", "Sales: 95 million AED."),
        ("Compute (TOPS)", "40", "Compute (TOPS): 40."),
        ("Score (top)", "40", "Score (top): 40."),
        ("Price (CHF)", "95", "Price: 95 CHF."),
        ("Mass（kg）", "１.25E+03", "Mass: 1250 kg."),
        ("Growth (%)", "3.1", "Growth: 3.1%."),
        ("Weight (kg)", "900 g", "Weight (kg): 900 g."),
        ("Income (loss)", "730", "Income (loss): 730."),
        ("Offline", "✓", "Offline: yes."),
        ("Offline", "❌", "Offline: no."),
        ("Drink", "☒ Tea ☐ Juice", "Drink: Tea: yes; Juice: no."),
        ("Fee", "~~$40~~ **$25**", "Fee: $25."),
        ("Pipe", r"a \| b", "Pipe: a | b."),
    ],
)
def test_a_cell_has_its_header_and_unit(header, cell, text):
    assert said(table(f"Kind | {header}", f"Tern | {cell}"))[-1] == f"Kind Tern > {text}"


def test_a_note_scales_amounts_but_not_rates_or_the_next_section():
    rows = table("Line | 2031", "Turnover | 1,200", "Earnings per share | 2.10", "Margin | 12%")
    texts = [
        one.text for one in read_statements(f"## Income\n\n(in millions of euros)\n\n{rows}\n\n## Fleet\n\n{rows}")
    ]
    assert [text for text in texts if "2031" in text][:4] == [
        "Turnover 2031: €1,200 million.",
        "Earnings per share 2031: 2.10.",
        "Margin 2031: 12%.",
        "Turnover 2031: 1,200.",
    ]


def test_rows_that_start_alike_get_different_contexts():
    text = table("Drug | Group | Dose", "Avex | Adults | 20 mg", "Avex | Children | 5 mg")
    assert "Drug Avex, Group Children > Dose: 5 mg." in said(text)
    assert len({one.context for one in read_statements(table("A | B", "x | y", "x | y"))}) == 2


def test_a_cell_quotes_its_row():
    text = table("Kind | Span", "Tern | 80", "Gull | 140")
    last = read_statements(text)[-1]
    assert text[last.start : last.end] == "Gull | 140"
    assert (header_above(text, last.start), header_above(text, 0)) == (["Kind", "Span"], [])


ORDERS = [{"id": "K-1", "state": "sent", "weight_kg": 4}, {"id": "K-2", "state": "lost", "weight_kg": 9}]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(ORDERS),
        json.dumps({"parcels": ORDERS}, indent=2),
        repr(ORDERS),
        "\n".join(map(json.dumps, ORDERS)),
        "The tool said: " + json.dumps(ORDERS) + "\nThat is all.",
        json.dumps([*ORDERS, {"id": "K-3", "note": "cut short"}])[:-8],
        "id,state,weight_kg\r\nK-1,sent,4\r\nK-2,lost,9\r\n",
        'Parcels\n\nid;state;weight_kg\n"K-1";"sent";4\nK-2;lost;9',
        "id\tstate\tweight_kg\nK-1\tsent\t4\nK-2\tlost\t9",
        "# Zoë's\nparcels:\n  - id: K-1\n    state: sent\n    weight_kg: 4\n"
        "  - id: K-2\n    state: lost\n    weight_kg: 9\n",
        '<all><parcel id="K-1"><state>sent</state></parcel><parcel id="K-2"><state>lost</state>'
        "<weight_kg>9</weight_kg></parcel></all>",
        "<table><tr><th>id<th>state<th>Weight (kg)<tr><td>K-1<td>sent<td>4<tr><td>K-2<td>lost<td>9</table>",
        json.dumps({"columns": list(ORDERS[0]), "rows": [list(order.values()) for order in ORDERS]}),
        repr([tuple(ORDERS[0]), *(tuple(order.values()) for order in ORDERS)]),
        "id    state   weight_kg\nK-1   sent            4\nK-2   lost            9",
        "+---+\n| id | state | weight_kg |\n+---+\n| K-1 | sent | 4 |\n| K-2 | lost | 9 |\n+---+",
        "|id|state|weight_kg|\n|-|-|-|\n|K-1|sent|4|\n|K-2|lost|9|",
    ],
    ids=range(17),
)
def test_a_value_stays_with_its_record(text):
    second = [one for one in read_statements(text) if one.context.endswith("id K-2")]
    assert [one.text.lower() for one in second] == ["id: k-2.", "state: lost.", "weight: 9 kg."]
    assert "lost" in text[second[1].start : second[1].end]
    assert {one.kind for one in second} == {"field"}


@pytest.mark.parametrize(
    ("record", "text"),
    [
        ({"latency_ms": 340}, "latency: 340 ms."),
        ({"totalCents": 15400}, "total: 15400 cents."),
        ({"temp_c": 21.4}, "temp: 21.4 °C."),
        ({"vitamin_c": 12}, "vitamin c: 12."),
        ({"price_min": 12}, "price min: 12."),
        ({"start_year": 1990}, "start year: 1990."),
        ({"open_days": "weekdays"}, "open days: weekdays."),
        ({"currency": "eur", "total": 12}, "total: 12 EUR."),
        ({"currency": "eur", "total_items": 3}, "total items: 3."),
        ({"error_rate": 0.02}, "error rate: 0.02 (2%)."),
        ({"parking": {"valet": False}}, "parking valet: no."),
        ({"owner": None}, "owner: unknown."),
        ({"tags": ["red", "big"]}, "tags: red, big."),
        ({"tags": []}, "tags: none."),
        ({"note": "<p>Now <del>$9</del> $7</p>"}, "note: Now $7."),
    ],
)
def test_a_field_reads_as_words(record, text):
    assert read_statements(json.dumps(record))[-1].text == text


def test_a_long_string_is_cut_into_sentences_that_quote_its_escapes():
    text = json.dumps({"name": "Café Ost", "review": 'Zoë said "wow". ' * 20 + "\nIt shuts at 9."})
    last = read_statements(text)[-1]
    assert (last.context, last.text, text[last.start : last.end]) == ("Café Ost, review", *["It shuts at 9."] * 2)


def test_yaml_merges_defaults_under_what_overrides_them():
    text = "base: &base\n  retries: 3\n  timeout_s: 30\nlive:\n  <<: *base\n  retries: 9\n"
    assert [line for line in said(text) if "live" in line] == [" > live timeout: 30 seconds.", " > live retries: 9."]


def test_stacked_headers_and_merged_cells_in_html():
    text = (
        "<table><tr><th rowspan=2>Site<th colspan=2>2030<tr><th>Sales<th>Staff"
        "<tr><td rowspan=2>Ost<td>510<td>12<tr><td colspan=2>closed</table>"
    )
    assert [one.text for one in read_statements(text) if "Staff" in one.text] == [
        "2030 Staff: 12.",
        "2030 Staff: closed.",
    ]


@pytest.mark.parametrize(
    "text", ["Dear Ann, hello\nThanks, Bob", "Leeds, England\nTartu, Estonia", "1.\tMix\n2.\tBake"]
)
def test_prose_with_commas_or_tabs_is_no_table(text):
    assert {one.kind for one in read_statements(text)} == {"sentence"}


def html_table(*rows):
    return "<table>" + "".join("<tr><td>" + row.replace("|", "<td>") for row in rows) + "</table>"


@pytest.mark.parametrize(
    ("rows", "last"),
    [
        (["Seller|Ost AB", "Buyer|Vik Ltd"], "Buyer: Vik Ltd."),
        (["Order|K-17", "Weight|4 kg"], "Weight: 4 kg."),
        (["Order|K-17|Seller|Ost", "Due|3 May 2030|Town|Vik"], "Town: Vik."),
        (["Seller:|Ost|Buyer:|Vik", "Town:|Oslo|Port:|Bergen"], "Port: Bergen."),
        (["Name|Ann", "Age|34"], "Age: 34."),
        (["Bird|Span", "Tern|80"], "Span: 80."),
        (["Term|Meaning", "Aft|Rear"], "Meaning: Rear."),
        (["Bird|Count 2030|Site|Warden", "Tern|80|Ost|Ann", "Gull|few|Vik|Bo"], "Warden: Bo."),
        (["Part|Price|Amount", "Hub|$4|$8", "|Total|$8"], "Total: $8."),
    ],
)
def test_labels_beside_their_values_are_no_header(rows, last):
    assert read_statements(html_table(*rows))[-1].text == last


def test_pairs_that_may_have_a_header_keep_it_in_view():
    assert said(html_table("Country|Capital", "Peru|Lima"))[-1] == "Country: Capital, Peru > Peru: Lima."


def test_a_note_on_money_leaves_counts_alone():
    rows = table("Site | Staff | Staff costs | Loans to customers", "Ost | 12 | 340 | 50")
    assert [one.text for one in read_statements(f"(in thousands of euros)\n\n{rows}")][-3:] == [
        "Staff: 12.",
        "Staff costs: €340 thousand.",
        "Loans to customers: €50 thousand.",
    ]


def test_a_row_carries_its_section():
    text = table("Line | Q1 | Q2", "Boats | |", "Sales | 1 | 2", "Cars | |", "Sales | 3 | 4", "Total | 4 | 6")
    assert "Cars, Line Sales > Cars Sales Q2: 4." in said(text)
    assert said(text)[-1] == "Line Total > Total Q2: 6."
    assert header_above(text, text.index("Sales | 3")) == ["Cars: Line", "Q1", "Q2"]


def test_a_row_without_values_heads_no_section():
    assert said(table("Port | In | Out", "Ost | 1 | 2", "Vik | |", "Nes | 3 | 4"))[-1] == "Port Nes > Out: 4."


def test_a_table_ends_the_list_above_it():
    text = "## Terms\n\nNot covered:\n\n- floods\n\n" + table("Part | Years", "Hull | 5")
    assert said(text)[-1] == "Terms, Part Hull > Years: 5."


def test_parallel_lists_are_paired_and_have_their_units():
    text = json.dumps({"day_units": {"wind": "km/h"}, "day": {"date": ["2030-05-01", "2030-05-02"], "wind": [9, 31]}})
    assert said(text)[-1] == "day, date 2030-05-02 > wind: 31 km/h."
    assert said(json.dumps({"colours": ["red", "blue"], "sizes": [38, 40]}))[-1] == " > sizes: 38, 40."


def test_a_charts_series_are_paired_with_its_labels():
    text = json.dumps({"labels": ["May", "June"], "datasets": [{"label": "Sales", "data": [5, 9]}]})
    assert said(text)[-1] == "labels June > Sales: 9."
    assert said(json.dumps({"centre": [59.9, 10.7], "size": [30, 20]}))[-1] == " > size: 30, 20."


def test_a_value_in_a_list_quotes_its_row():
    text = json.dumps({"columns": ["town", "people"], "rows": [["Ost", 120], ["Vik", 450]]})
    last = read_statements(text)[-1]
    assert text[last.start : last.end] == '["Vik", 450]'


def test_a_broken_rule_gives_the_columns():
    assert said("Plan Disk\n---- -----\nFree 1 GB\nPro  50 GB")[-1] == "Plan Pro > Disk: 50 GB."


@pytest.mark.parametrize(("header", "other"), [("Wind", "SW"), ("Symbol", "Y")])
def test_an_n_among_other_letters_is_no_flag(header, other):
    assert any(one.endswith(f"{header}: N.") for one in said(table(f"Name | {header}", "Tarn | N", f"Sella | {other}")))


def test_pence_are_hundredths_of_a_pound():
    claims = ("Late books cost 20 pence a day.", "Late books cost 2 pence a day.")
    assert [check(one, ["Late books cost £0.20 per day."])["status"] == "verified" for one in claims] == [True, False]
