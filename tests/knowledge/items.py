"""Invented entities in Wikidata's JSON."""

ENTITY = "http://www.wikidata.org/entity/"


def entity(id, label, *claims, aliases=(), description=None, tag="en"):
    grouped = {}
    for claim in claims:
        grouped.setdefault(claim["mainsnak"]["property"], []).append(claim)
    return {
        "type": "item" if id[0] == "Q" else "property",
        "id": id,
        "labels": {tag: {"language": tag, "value": label}, "de": {"language": "de", "value": f"{label} (de)"}},
        "aliases": {tag: [{"language": tag, "value": alias} for alias in aliases]},
        "descriptions": {"en": {"language": "en", "value": description}} if description else {},
        "claims": grouped,
    }


def snak(property, value):
    if value is None:
        return {"snaktype": "somevalue", "property": property}
    if isinstance(value, dict):
        sort = "quantity" if "amount" in value else "time"
    elif value[0] == "Q":
        sort, value = "wikibase-entityid", {"entity-type": "item", "id": value}
    else:
        sort = "string"
    about = {"datatype": "external-id"} if sort == "string" else {}
    return {"snaktype": "value", "property": property, "datavalue": {"type": sort, "value": value}, **about}


def claim(property, value, rank="normal", **qualifiers):
    values = {name: moment(f"{one}-00-00", 9) if isinstance(one, int) else one for name, one in qualifiers.items()}
    qualified = {name: [snak(name, one)] for name, one in values.items()}
    return {"mainsnak": snak(property, value), "rank": rank, "qualifiers": qualified}


def moment(day, precision):
    return {"time": f"+{day}T00:00:00Z", "precision": precision}


PROPERTIES = {
    "P6": "head of government",
    "P17": "country",
    "P19": "place of birth",
    "P69": "educated at",
    "P214": "VIAF ID",
    "P569": "date of birth",
    "P570": "date of death",
    "P1082": "population",
    "P2048": "height",
}
ITEMS = [
    entity(
        "Q1",
        "Mira Tovald",
        claim("P19", "Q2"),
        claim("P19", "Q3", "deprecated"),
        claim("P569", moment("1952-00-00", 9)),
        claim("P570", None),
        claim("P2048", {"amount": "+1.71", "unit": ENTITY + "Q9"}),
        claim("P69", "Q70", P582=1974),
        claim("P214", "113230702"),
        aliases=["Tovald"],
        description="engineer",
        tag="mul",
    ),
    entity(
        "Q2",
        "Orlen",
        claim("P17", "Q4"),
        claim("P6", "Q5", P580=2009, P582=2017),
        claim("P6", "Q6", "preferred", P580=2017),
        claim("P6", "Q1"),
        claim("P1082", {"amount": "+41200", "unit": "1"}, P585=2000),
        claim("P1082", {"amount": "+52800", "unit": "1"}, "preferred", P585=2020),
        description="town on the Sella",
    ),
    entity("Q3", "Varde", claim("P17", "Q8")),
    entity("Q4", "Norland"),
    entity("Q5", "Ilmar Rebane"),
    entity("Q6", "Sanna Virta"),
    entity("Q7", "Orlen Polytechnic"),
    entity("Q8", "Sudland"),
    entity("Q9", "metre"),
    entity("Q10", "Orlen", description="Wikimedia disambiguation page"),
    *(entity(id, label) for id, label in PROPERTIES.items()),
]
BY_ID = {item["id"]: item for item in ITEMS}
BY_ID["Q70"] = BY_ID["Q7"]
