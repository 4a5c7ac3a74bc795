"""Names that are written in several ways, which no rule about initials would connect."""

from cok_agent.language.countries import COUNTRIES

_GROUPS = """
    US USA America American, UK Britain British, EU Europe European, St Street, St Saint, Ave Avenue, Blvd Boulevard,
    Rd Road, Dr Drive, Dr Doctor, Pl Place, Hwy Highway, Mt Mount, Inc Incorporated, Corp Corporation, Ltd Limited,
    Co Company, Jr Junior, Prof Professor, Sen Senator, Gov Governor, Rep Representative, Gen General, TV Television,
    BC BCE Christ, AD CE,
    N North, S South, E East, W West, Mon Monday, Tue Tuesday, Wed Wednesday, Thu Thursday, Fri Friday,
    Sat Saturday, Sun Sunday,
    AL Alabama, AK Alaska, AZ Arizona, AR Arkansas, CA California, CO Colorado, CT Connecticut, DE Delaware,
    FL Florida, GA Georgia, HI Hawaii, ID Idaho, IL Illinois, IN Indiana, IA Iowa, KS Kansas, KY Kentucky,
    LA Louisiana, ME Maine, MD Maryland, MA Massachusetts, MI Michigan, MN Minnesota, MS Mississippi, MO Missouri,
    MT Montana, NE Nebraska, NV Nevada, OH Ohio, OK Oklahoma, OR Oregon, PA Pennsylvania, TN Tennessee, TX Texas,
    UT Utah, VT Vermont, VA Virginia, WA Washington, WI Wisconsin, WY Wyoming
"""

OTHER_NAMES: dict[str, set[str]] = {}
"""For a capitalised word without its full stops, its other forms in lower case."""

_PEOPLES = ([people.title(), country] for people, country in COUNTRIES.items() if " " not in country)
for _group in [*map(str.split, _GROUPS.split(",")), *_PEOPLES]:
    for _name in _group:
        OTHER_NAMES.setdefault(_name, set()).update(other.lower() for other in _group)
