"""Columns of yes and no, however they are written."""

import pytest

from cok_agent import check
from cok_agent.knowledge import Knowledge


def verdict(claim, store):
    """Of the claim's last words."""
    return check(claim, knowledge=[store])["spans"][-1]["verdict"]


@pytest.mark.parametrize(("yes", "no"), [("yes", "no"), ("Y", "N"), ("✓", "✗")])
def test_a_flag_means_the_same_in_a_claim_and_in_a_list(build, yes, no):
    store, _ = build(f"Name,Berth,Insured,Built\nPetrel,A1,{yes},1998\nSkua,B4,{no},2011\n")
    claims = ("Petrel is insured.", "Skua is not insured.", "Skua is insured.", "Petrel is not insured.")
    assert [verdict(claim, store) for claim in claims] == ["supported", "supported", "contradicted", "contradicted"]
    assert [one.entity.label for one in Knowledge([store]).answers("Which boats aren't insured?")] == ["Skua"]


@pytest.mark.parametrize("others", ["", "Iron,Fe,26,8\n"])
def test_a_chemical_symbol_is_no_flag(build, others):
    store, _ = build(f"Name,Symbol,Number,Group\nNitrogen,N,7,15\nYttrium,Y,39,3\n{others}")
    claims = ("Nitrogen has the symbol N.", "Nitrogen has a symbol.", "Nitrogen has no symbol.")
    assert [verdict(claim, store) for claim in claims] == ["supported", "supported", "unknown"]
    assert Knowledge([store]).answers("Which elements have no symbol?") == []


@pytest.mark.parametrize(
    "source",
    [
        "Name,Berth,Insured,Built\nPetrel,A1,Y,1998\nSkua,B4,N,2011\n",
        "| Name | Insured |\n|---|---|\n| Petrel | Y |\n| Skua | N |",
        '[{"name": "Petrel", "insured": "Y"}, {"name": "Skua", "insured": "N"}]',
    ],
)
def test_a_documents_letters_are_flags_too(source):
    claims = ("Petrel is insured.", "Skua is not insured.", "Skua is insured.", "Petrel is not insured.")
    assert [check(claim, [source])["status"] == "verified" for claim in claims] == [True, True, False, False]


def test_a_not_inside_a_title_denies_nothing(build):
    store, _ = build("Title,Author,Year,Signed\nNot Before Dawn,Ada Voss,2016,Y\nAsh and Rain,Tom Pell,2004,N\n")
    claims = ("Not Before Dawn is signed.", "Ada Voss wrote Not Before Dawn.", "Not Before Dawn is not signed.")
    assert [verdict(claim, store) for claim in claims] == ["supported", "supported", "contradicted"]
