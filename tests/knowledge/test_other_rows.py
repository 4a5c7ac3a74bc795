"""Claims whose truth lies in rows or columns that they don't name. None was trained on."""

import pytest

from cok_agent import KnowledgeBase, Settings, check

FILES = {
    "repairs.csv": """Job no,Customer,Make,Workshop,Charge (EUR),State,Collected,Due
J-11,Nora Falk,Orbea RoadMaster 5,Sella,240,Finished,yes,2024-05-03
J-12,Nora Falk,Brompton,Sella,85,Waiting,no,2024-05-21
J-13,Ivo Brandt,Gazelle,Orlen,60,Finished,no,2024-06-04
J-14,Ivo Brandt,Koga,Orlen,130,Finished,yes,2024-06-18
J-15,Pia Lund,Dahon,Varde,45,Waiting,no,2024-07-02
""",
    "singers.csv": """Name,Voice,Row,Town,Reply
Ada Voss,Alto,1,Orlen,Confirmed
Mei Tarn,Alto,2,Orlen,Pending
Rui Seco,Tenor,1,Varde,Confirmed
Jon Hale,Bass,3,Orlen,Confirmed
""",
    "clubs.tsv": """subject\trelation\tobject\tvalid_from\tvalid_to
Kessel Rowers\tcoach\tLena Marsh\t2019\t
Kessel Rowers\tfounded\t1891\t\t
Kessel Rowers\tcaptain\tTom Reed\t\t
Tom Reed\tinstrument\tcello\t\t
Tom Reed\tborn in\tVarde\t\t
Tom Reed\trows for\tOrlen Eights\t2012\t2016
Tom Reed\trows for\tKessel Rowers\t2016\t
""",
}


@pytest.fixture(scope="module")
def is_verified(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rows")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    graphs = {name.partition(".")[0]: KnowledgeBase(folder / name) for name in FILES}
    return lambda graph, text, question="": (
        check(text, question=question, knowledge=graphs[graph])["status"] == "verified"
    )


@pytest.mark.parametrize(
    ("graph", "sound", "flawed"),
    [
        ("repairs", "Both of Ivo Brandt's repairs are finished.", "Both of Nora Falk's repairs are finished."),
        ("repairs", "All the repairs at Orlen are finished.", "All the repairs at Sella are finished."),
        ("repairs", "Each of Nora Falk's repairs is at Sella.", "All the repairs are at Sella."),
        ("repairs", "Every waiting repair costs under €100.", "Every finished repair costs under €200."),
        ("singers", "Only Rui Seco is from Varde.", "Only Ada Voss is from Orlen."),
        ("singers", "Jon Hale is the only bass from Orlen.", "Ada Voss is the only alto from Orlen."),
        ("singers", "The only tenor is Rui Seco.", "The only alto is Mei Tarn."),
        ("singers", "Rui Seco is one of the tenors.", "Jon Hale is one of the tenors and sits in row 3."),
        (
            "repairs",
            "The highest charge was Nora Falk's, at €240.",
            "The highest charge was Ivo Brandt's, at €130.",
        ),
        ("repairs", "Nora Falk's RoadMaster is at Sella.", "Ivo Brandt's RoadMaster is at Orlen."),
        ("repairs", "Two repairs have been collected.", "Three repairs have been collected."),
        (
            "repairs",
            "Three repairs haven't been collected:\n- J-12\n- J-13\n- J-15",
            "Three repairs haven't been collected:\n- J-12\n- J-13\n- J-14",
        ),
        ("repairs", "Repairs that cost over €100:\n- J-11\n- J-14", "Repairs that cost over €100:\n- J-11\n- J-12"),
        ("repairs", "Repairs due in May 2024:\n- J-11\n- J-12", "Repairs due in May 2024:\n- J-11\n- J-13"),
        ("repairs", "## Repairs at Orlen\n- J-13\n- J-14", "## Repairs at Orlen\n- J-13\n- J-15"),
        ("clubs", "Tom Reed, a cellist, is from Varde.", "Tom Reed, a violinist, is from Varde."),
        ("clubs", "Tom Reed used to row for Orlen Eights.", "Tom Reed used to coach Orlen Eights."),
        (
            "clubs",
            "Tom Reed was born in Varde and rows for Kessel Rowers.",
            "Tom Reed was born in Varde and rows for Orlen Eights.",
        ),
        ("clubs", "Varde-born Tom Reed rows for Kessel Rowers.", "Varde-born Tom Reed rows for Orlen Eights."),
        ("clubs", "Kessel's captain is Tom Reed.", "Kessel's captain is Lena Marsh."),
    ],
)
def test_only_the_sound_twin_is_verified(is_verified, graph, sound, flawed):
    assert is_verified(graph, sound)
    assert not is_verified(graph, flawed)


@pytest.mark.parametrize(
    ("graph", "question", "sound", "flawed"),
    [
        (
            "clubs",
            "Who coaches Kessel Rowers?",
            "Lena Marsh has held the job since 2019.",
            "Lena Marsh has held the job since 2016.",
        ),
        (
            "singers",
            "Whose reply is missing?",
            "We are still waiting for Mei Tarn.",
            "We are still waiting for Ada Voss.",
        ),
        ("repairs", "Which finished repairs were collected?", "- J-11\n- J-14", "- J-11\n- J-13"),
        ("repairs", "Which repairs are uncollected?", "- J-12\n- J-13\n- J-15", "- J-12\n- J-13\n- J-14"),
        ("clubs", "Is Kessel Rowers a new club?", "No, it was founded in 1891.", "No, its captain is Tom Reed."),
        (
            "repairs",
            "Which repairs aren't finished?",
            "- J-12 (Sella)\n- J-15 (Varde)",
            "- J-12 (Sella)\n- J-13 (Orlen)",
        ),
        ("repairs", "Which were due in May?", "- J-11 (Sella)\n- J-12 (Sella)", "- J-11 (Sella)\n- J-13 (Orlen)"),
        ("singers", "Where does Mei Tarn sit?", "She's in row 2.", "She's in row 3."),
    ],
)
def test_the_question_shows_which_facts_are_meant(is_verified, graph, question, sound, flawed):
    assert is_verified(graph, sound, question)
    assert not is_verified(graph, flawed, question)


def test_a_bare_name_never_passes_as_mere_talk(build):
    text = check("## Tenors\n\n- Jon Hale", knowledge=[build(FILES["singers.csv"])[0]])["text"]
    assert "Jon Hale [?]" in text


def test_a_count_is_not_borne_out_by_some_of_its_items(is_verified):
    assert not is_verified("repairs", "Two repairs cost over €70:\n- J-11\n- J-14")


def test_an_item_is_held_to_its_heading(build):
    answer = "## Altos\n\n- Ada Voss (Orlen)\n- Jon Hale (Orlen)"
    ada, jon = check(answer, knowledge=[build(FILES["singers.csv"])[0]])["text"].splitlines()[2:4]
    assert "[?]" not in ada
    assert "[?]" in jon


def test_a_heading_with_a_figure_and_no_facts_is_not_cited(build):
    class Credulous:
        def entail(self, pairs):
            return [(1.0, 0.0)] * len(pairs)

    store, settings = build(FILES["singers.csv"])[0], Settings(entailer=Credulous())
    report = check("## Joined before May 2025\n\n- Ada Voss", knowledge=[store], settings=settings)
    assert "[1]" not in report["text"].splitlines()[0]
    assert report["status"] != "verified"
