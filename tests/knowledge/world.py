"""A small graph for the tests of matching."""

FACTS = """\
Leonhard Euler | place of birth | Basel
Leonhard Euler | place of death | Saint Petersburg
Leonhard Euler | date of birth | 1707-04-15
Leonhard Euler | date of death | 1783
Leonhard Euler | occupation | mathematician
Leonhard Euler | occupation | physicist
Leonhard Euler | spouse | Katharina Gsell
Leonhard Euler | educated at | University of Basel
Leonhard Euler | doctoral advisor | Johann Bernoulli
Leonhard Euler | country of citizenship | Switzerland
Johann Bernoulli | place of birth | Basel
Jacob Bernoulli | place of birth | Basel
Émilie du Châtelet | place of birth | Paris
Basel | country | Switzerland
Basel | twinned administrative body | Shanghai
Bern | country | Switzerland
Paris | country | France
Saint Petersburg | country | Russia
Russia | continent | Europe
Russia | continent | Asia
Switzerland | continent | Europe
Switzerland | capital | Bern
Switzerland | shares border with | France
Switzerland | shares border with | Italy
Switzerland | shares border with | Austria
Switzerland | official language | German
Switzerland | population | 8,815,385
Paris | instance of | city
city | subclass of | settlement
Persona 5 | developer | Atlus
Persona 5 | narrative location | Tokyo
Persona 5 | genre | role-playing game
Persona | director | Ingmar Bergman
Atlus | headquarters location | Tokyo
Atlus | owned by | Sega
Atlus | inception | 7 April 1986
Sega | headquarters location | Shinagawa
Tokyo | country | Japan
Osaka | country | Japan
Capcom | headquarters location | Osaka
New York | country | United States
Kestrel Robotics | founded by | Liis Kask
Kestrel Robotics | inception | 2015
Kestrel Robotics | employees | 120
Kestrel Robotics | auditor | Varma & Oja
Kestrel Robotics | exports to | Finland
Heron X2 | manufacturer | Kestrel Robotics
Heron X2 | mass | 1.2 kg
Heron X2 | price | 1,900 euros
Heron X2 | flight time | 42 minutes
Heron X2 | approved_by | EASA
Johann Bernoulli | teaches at | University of Basel
FC Basel | won in | 1953
C++ | designed by | Bjarne Stroustrup
C | designed by | Dennis Ritchie
The Hitchhiker's Guide to the Galaxy | author | Douglas Adams
Washington, D.C. | capital of | United States
dog | IsA | animal
dog | CapableOf | bark
penguin | NotCapableOf | fly
knife | UsedFor | cut bread
knife | AtLocation | kitchen drawer
hot | Antonym | cold
"""
