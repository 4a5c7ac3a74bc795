import pytest
from hypothesis import given
from hypothesis import strategies as st

from cok_agent.language.comparison import compare
from cok_agent.language.values import find_values


def outcome(claimed, stated):
    [ours], [theirs] = find_values(claimed), find_values(stated)
    return compare(ours, theirs)


@pytest.mark.parametrize(
    ("claimed", "stated"),
    [
        ("$2,500,000", "$2.5m"),
        ("two hundred and five", "205"),
        ("1.5 cups", "1 1/2 cups"),
        ("5 kg", "5,000 grams"),
        ("100°C", "212 degrees Fahrenheit"),
        ("10 pounds", "£10"),
        ("10 pounds", "10 lb"),
        ("12 per cent", "12%"),
        ("2.5 million", "2,480,000"),
        ("about 400 m", "410 metres"),
        ("over 400 m", "410 metres"),
        ("2019", "March 2019"),
        ("Sept. 4, 2021", "2021-09-04"),
        ("the 1930s", "1932"),
        ("before 1940", "1932"),
        ("9:30 p.m.", "21:30"),
        ("twice", "2 times"),
        ("14 days", "2 wks"),
        ("an hour and ten minutes", "70 minutes"),
        ("4 hours 10 minutes", "250 minutes"),
        ("4 hours", "4 hours and 10 minutes"),
        ("71 inches", "5 feet 11 inches"),
        ("9,876.25", "9.876,25"),
        ("€3.20", "3,20 €"),
        ("61,200", "61 200"),
        ("4,50,000", "450000"),
        ("62%", "0.62"),
        ("v4.0.7", "4.0.7"),
        ("version 4", "v4.0.7"),
        ("44 BC", "44 BCE"),
        ("negative $9 million", "$(9) million"),
        ("$12.50", "1250 cents"),
        ("30 Swiss francs", "CHF 30"),
        ("$30", "CAD 30"),
        ("80 km/h", "80 kilometres per hour"),
        ("4 mg per kilogram", "4 mg/kg"),
        ("8 seconds", "8s"),
        ("16 gb", "16 GB"),
        ("2 A", "2,000 mA"),
    ],
)
def test_a_value_follows_from_another_form_of_it(claimed, stated):
    assert outcome(claimed, stated) == "same"


@pytest.mark.parametrize(
    ("claimed", "stated"),
    [
        ("50 g", "50 mg"),
        ("$5", "€5"),
        ("4°C", "-4°C"),
        ("400 m", "410 m"),
        ("under 400 m", "over 400 m"),
        ("5%", "5 percentage points"),
        ("1933", "1932"),
        ("after 1940", "1932"),
        ("5 March 2019", "4 March 2019"),
        ("9 am", "21:00"),
        ("40 MW", "40 mW"),
        ("8 MB", "8 Mb"),
        ("9 V", "9 A"),
        ("SEK 30", "NOK 30"),
        ("4 mg", "4 mg/kg"),
        ("Node 18.2", "Node 18.20"),
        ("4.0.7", "4.0.17"),
        ("2.5%", "growth: (2.5%)"),
        ("200", "61 200"),
        ("44 AD", "44 BC"),
    ],
)
def test_a_changed_value_is_different(claimed, stated):
    assert outcome(claimed, stated) == "different"


def test_brackets_beside_a_count_are_no_loss():
    assert [value.amount for value in find_values("12 patients (2.5%) left")] == [12, 2.5]


def test_a_claim_cannot_be_more_precise_than_its_source():
    assert outcome("4 March 2019", "March 2019") == "unrelated"


def test_the_ends_of_a_range_share_scale_and_unit():
    low, high = find_values("3 to 5 million euros")
    assert (low.amount, low.unit) == (3e6, high.unit)
    assert [value.date[0] for value in find_values("1998–99")] == [1998, 1999]


@given(
    st.lists(st.sampled_from([*"0159.,:/-$% ", "May ", "million", "two ", "km", "pm", "½", "to "]), max_size=30).map(
        "".join
    )
)
def test_any_text_gives_values_in_order_that_can_be_compared(text):
    values = find_values(text)
    edges = [edge for value in values for edge in (value.start, value.end)]
    assert edges == sorted(edges)
    assert {compare(a, b) for a in values for b in values} <= {"same", "different", "unrelated"}


def test_the_small_part_of_a_sum_is_not_the_whole():
    assert outcome("10 minutes", "4 hours 10 minutes") == "different"
    assert len(find_values("Bake for 2 hours, and 30 minutes later serve.")) == 2
