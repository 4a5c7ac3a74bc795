"""Other ways to name a country: "Swiss", "USA" and "PT"."""

import json
from pathlib import Path

COUNTRY_CODES: dict[str, str] = json.loads(Path(__file__).with_name("countries.json").read_bytes())
"""Each code of ISO 3166 with its country's name, from Babel by way of `tools/units.py`."""

_PAIRS = """
    Afghan Afghanistan, Albanian Albania, Algerian Algeria, American United States, Argentine Argentina,
    Argentinian Argentina, Armenian Armenia, Australian Australia, Austrian Austria, Bangladeshi Bangladesh,
    Belarusian Belarus, Belgian Belgium, Bolivian Bolivia, Brazilian Brazil, British United Kingdom, Bulgarian Bulgaria,
    Canadian Canada, Chilean Chile, Chinese China, Colombian Colombia, Croatian Croatia, Cuban Cuba,
    Czech Czech Republic, Danish Denmark, Dutch Netherlands, Ecuadorian Ecuador, Egyptian Egypt, English England,
    Estonian Estonia, Ethiopian Ethiopia, Filipino Philippines, Finnish Finland, French France, German Germany,
    Ghanaian Ghana, Greek Greece, Hungarian Hungary, Icelandic Iceland, Indian India, Indonesian Indonesia,
    Iranian Iran, Iraqi Iraq, Irish Ireland, Israeli Israel, Italian Italy, Jamaican Jamaica, Japanese Japan,
    Jordanian Jordan, Kazakh Kazakhstan, Kenyan Kenya, Latvian Latvia, Lebanese Lebanon, Lithuanian Lithuania,
    Malaysian Malaysia, Maltese Malta, Mexican Mexico, Mongolian Mongolia, Moroccan Morocco, Nepali Nepal,
    Nigerian Nigeria, Norwegian Norway, Pakistani Pakistan, Peruvian Peru, Polish Poland, Portuguese Portugal,
    Romanian Romania, Russian Russia, Saudi Saudi Arabia, Scottish Scotland, Senegalese Senegal, Serbian Serbia,
    Singaporean Singapore, Slovak Slovakia, Slovenian Slovenia, Soviet Soviet Union, Spanish Spain, Swedish Sweden,
    Swiss Switzerland, Syrian Syria, Taiwanese Taiwan, Thai Thailand, Tunisian Tunisia, Turkish Turkey,
    Ugandan Uganda, Ukrainian Ukraine, Uruguayan Uruguay, Venezuelan Venezuela, Vietnamese Vietnam, Welsh Wales
"""
COUNTRIES = {
    adjective.lower(): country for adjective, country in (pair.split(maxsplit=1) for pair in _PAIRS.strip().split(","))
}
COUNTRIES |= {"south african": "South Africa", "south korean": "South Korea", "sri lankan": "Sri Lanka"}

# Graphs without aliases know these by one name, and models write another.
_NAMES = (
    ("United States of America", "United States", "USA", "US", "America"),
    ("United Kingdom", "UK", "Britain"),
    ("People's Republic of China", "China"),
    ("Kingdom of the Netherlands", "Netherlands"),
    ("Czech Republic", "Czechia"),
    ("Soviet Union", "USSR"),
)
COUNTRY_NAMES = {name: names for names in _NAMES for name in names}
