"""The RDF terms that describe things rather than state facts about them."""

from cok_agent.knowledge.readers.rows import ALIAS, DESCRIPTION, LABEL, OTHER_LABEL

RDF_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
WIKIDATA = "http://www.wikidata.org/"
WIKIDATA_ENTITY = WIKIDATA + "entity/"
WIKIDATA_DIRECT = WIKIDATA + "prop/direct/"

NAMING = {
    RDFS + "label": LABEL,
    SKOS + "prefLabel": LABEL,
    "http://schema.org/name": LABEL,
    "https://schema.org/name": LABEL,
    "http://xmlns.com/foaf/0.1/name": LABEL,
    "http://purl.org/dc/terms/title": OTHER_LABEL,
    "http://purl.org/dc/elements/1.1/title": OTHER_LABEL,
    SKOS + "altLabel": ALIAS,
    SKOS + "hiddenLabel": ALIAS,
    "http://schema.org/alternateName": ALIAS,
    "https://schema.org/alternateName": ALIAS,
    RDFS + "comment": DESCRIPTION,
    SKOS + "definition": DESCRIPTION,
    "http://schema.org/description": DESCRIPTION,
    "https://schema.org/description": DESCRIPTION,
    "http://purl.org/dc/terms/description": DESCRIPTION,
}
TRAITS = {
    OWL + "SymmetricProperty": "symmetric",
    OWL + "FunctionalProperty": "single",
    OWL + "TransitiveProperty": "transitive",
}
INVERSE_OF = OWL + "inverseOf"


def naming(kind: str, tag: str | None, language: str) -> str | None:
    """What a name with this language tag counts as. Untagged and `mul` names serve every language."""
    if tag == language:
        return kind
    if not tag or tag == "mul" or tag.startswith(language + "-"):
        return OTHER_LABEL if kind == LABEL else kind
    return None


def literal_text(value: str, datatype: str, *, from_wikidata: bool = False) -> str:
    """A typed value as a person would write it."""
    if datatype == XSD + "dateTime":
        day = value.removeprefix("+").removesuffix("Z").removesuffix("T00:00:00")
        # Wikidata's plain values pad a year or a month with ones, and must not claim that precision.
        return day.removesuffix("-01").removesuffix("-01") if from_wikidata else day
    return value.removeprefix("+") if datatype in (XSD + "decimal", XSD + "integer") else value
