"""Model-labelled cases on invented facts. `{words}` must be doubted, and `<words:n>` cited from source n."""

import re

SOURCES = [
    "The Tarn Observatory was founded in 1887 by Ilse Varga. It houses a 61 cm refractor. Visitors may not use flash "
    "photography. The dome could be replaced in 2031 if the trustees find a donor. "
    "The trustees refund the ticket if the sky is overcast.",
    "Brandt Foods sued Okoro Mills in June 2016 and won damages of £3.4 million. Okoro Mills did not appeal. "
    "Exports climbed from 120 tonnes in 2014 to 310 tonnes in 2018. "
    "Lena Brandt is the chief executive of Brandt Foods.",
    "Dalmerin lowers blood pressure. Adults take 200 mg twice a day, while teenagers take 75 mg. Pregnant women "
    "should avoid it. Common side effects are dizziness, dry mouth and fatigue.",
    "The night train to Vell leaves at 21:45 and carries up to 240 passengers. Bicycles are not allowed on board.",
    "| Room | Beds | Rate |\n|---|---|---|\n| Garden | 2 | €90 |\n| Tower | 4 | €150 |",
    '{"name": "Café Brume", "city": "Lindow", "rating": 4.5, "amenities": {"outdoorSeating": false, "wifi": true, '
    '"liveMusic": null}, "hours": {"Monday": "8:00-17:00", "Tuesday": "8:00-17:00", "Wednesday": "8:00-14:00"}}',
    "Petra Lund married Anders Holm in 1964. She died in Oslo on 9 February 2003. Holm taught Yusuf Demir. "
    "The couple had three children.",
    "Winter temperatures on Mount Sarn fall to -18°C. The summit trail is 12 km long. More than 4,000 people climb it "
    "each year. Lake Ister is deeper than Lake Vorn.",
    "# Finch 3\n\nThe battery lasts 14 hours. The case is made of aluminium.\n\n"
    "# Finch 5\n\nThe battery lasts 22 hours.",
    "Police said that Dario Fenn allegedly stole the painting. Norvik plans to build a second runway. "
    "The Redhawks beat the Otters in the final. The library is closed on Sundays.",
]
MANUAL = (
    "Run `dovo push` to publish a draft. `page_size` defaults to 20, and `cache_ttl` defaults to 60 seconds. "
    "Errors are written to `dovo.log`. Editors may delete comments. Release 2.4 dropped the XML export and added "
    "dark mode. The basic plan allows 3 users; the team plan allows 25. Backups are made every night."
)

KINDS = {
    "paraphrase": [
        "<Ilse Varga:0> established the Tarn Observatory in <1887:0>.",
        "Okoro Mills was sued by <Brandt Foods:1> in <2016:1>.",
        "Dalmerin reduces <blood pressure:2>.",
        "Dalmerin should not be taken by <pregnant women:2>.",
        "You cannot bring <bicycles:3> on the night train to Vell.",
        "Anders Holm married <Petra Lund:6>.",
        "Yusuf Demir was taught by <Holm:6>.",
        "Dalmerin can cause <dizziness:2> and fatigue.",
        "The Otters lost the final to the <Redhawks:9>.",
        "Exports rose between 2014 and <2018:1>.",
        "Flash <photography:0> is not allowed at the Tarn Observatory.",
        "The <CEO:1> of Brandt Foods is Lena Brandt.",
        "The dome might be replaced in <2031:0>.",
    ],
    "pronoun": [
        "The Tarn Observatory houses a <61 cm:0> refractor.",
        "Petra Lund died in <Oslo:6>.",
        "Norvik plans to build a second runway. Its Finch 5 battery lasts <22 hours:8>.",
        "Ilse Varga founded the Tarn Observatory. It has a <61 cm:0> refractor.",
        "The night train to Vell leaves at 21:45. {It houses a 61 cm refractor}.",
    ],
    "value_form": [
        "Brandt Foods won damages of <£3,400,000:1>.",
        "Petra Lund died on <2003-02-09:6>.",
        "Petra Lund died in <February 2003:6>.",
        "The night train to Vell leaves at <9:45 pm:3>.",
        "The summit trail is <twelve kilometres:7> long.",
        "The summit trail is <12,000 metres:7> long.",
        "The summit trail is about <7.5 miles:7> long.",
        "Petra Lund and Anders Holm had <3:6> children.",
        "Adults take <0.2 g:2> of Dalmerin twice a day.",
        "The Tarn Observatory was founded in the <1880s:0>.",
        "Brandt Foods won more than <£3 million:1> in damages.",
    ],
    "changed_value": [
        "The Tarn Observatory was founded in {1878}.",
        "Petra Lund died on {19 February 2003}.",
        "Brandt Foods sued Okoro Mills in {July 2016}.",
        "Brandt Foods sued Okoro Mills on {3 June 2016}.",
        "Brandt Foods won damages of {£3.4 billion}.",
        "Brandt Foods won damages of {$3.4 million}.",
        "The summit trail is {12 miles} long.",
        "Adults take {200 mcg} twice a day.",
        "Adults take 200 mg {three times} a day.",
        "Adults take 200 mg twice a {week}.",
        "Winter temperatures on Mount Sarn fall to {18°C}.",
        "Fewer than {4,000} people climb Mount Sarn each year.",
        "The night train carries at least {240} passengers.",
        "The couple had {two} children.",
        "The night train to Vell leaves at {9:45 am}.",
    ],
    "borrowed_value": [
        "Teenagers take {200 mg} of Dalmerin.",
        "Adults take {75 mg} of Dalmerin.",
        "Exports were {310 tonnes in 2014}.",
        "{In 2018, exports were 120 tonnes}.",
        "The Tarn Observatory was founded in {1964}.",
        "Petra Lund died in {1964}.",
        "The Finch 3 battery lasts {22 hours}.",
        "The night train carries up to {310} passengers.",
        "Teenagers take <75 mg:2> of Dalmerin.",
        "Exports were <310 tonnes:1> in 2018.",
        "The Finch 5 battery lasts <22 hours:8>.",
    ],
    "roles": [
        "{Okoro Mills sued Brandt Foods} in June 2016.",
        "{Brandt Foods was sued by Okoro Mills}.",
        "{Yusuf Demir taught Holm}.",
        "{Okoro Mills sued Brandt Foods} in {1999}.",
        "{Lake Vorn is deeper than Lake Ister}.",
        "{The Otters beat the Redhawks} in the final.",
        "{Exports fell from 310 tonnes to 120 tonnes}.",
    ],
    "negation": [
        "Okoro Mills {appealed}.",
        "Bicycles {are allowed} on board.",
        "Visitors {may use flash photography}.",
        "Dalmerin {does not lower} blood pressure.",
        "Holm {never taught} Yusuf Demir.",
        "Ilse Varga {didn't found} the Tarn Observatory.",
        "Pregnant women {should take} Dalmerin.",
        "Okoro Mills didn't <appeal:1>.",
    ],
    "opposite": [
        "Dalmerin {raises} blood pressure.",
        "Exports {dropped} between 2014 and 2018.",
        "The library is {open} on Sundays.",
        "Petra Lund {was born} in Oslo.",
        "Petra Lund {divorced} Anders Holm in 1964.",
        "Lake Ister is {shallower} than Lake Vorn.",
        "The night train {arrives} at 21:45.",
    ],
    "hedge_dropped": [
        "The dome {will be replaced} in 2031.",
        "Dario Fenn {stole the painting}.",
        "Norvik {built a second runway}.",
        "Norvik plans to build a second <runway:9>.",
        "{The trustees refund the ticket}.",
    ],
    "wrong_name": [
        "{Petra Lund founded the Tarn Observatory}.",
        "{Ilse Varga taught Yusuf Demir}.",
        "{Ilse Vargas} founded the Tarn Observatory.",
        "{Greta Varga} founded the Tarn Observatory.",
        "{Petra Lund died in Lindow}.",
        "{Anders Holm died in Oslo}.",
        "The {Tarn Museum} was founded in 1887.",
        "{Brandt Foods did not appeal}.",
    ],
    "added_detail": [
        "<Ilse Varga:0> founded the Tarn Observatory, which has {40 staff}.",
        "<Brandt Foods:1> sued Okoro Mills in 2016 and {later went bankrupt}.",
        "Common side effects are <dizziness:2>, {nausea} and <fatigue:2>.",
        "The case is made of {titanium}.",
        "<Ilse Varga:0>, {a Hungarian chemist}, founded the Tarn Observatory in <1887:0>.",
        "Petra Lund died in <Oslo:6> {of pneumonia}.",
        "Founded by <Ilse Varga:0>, the Tarn Observatory houses a {90 cm} refractor.",
        "The summit trail is <12 km:7> long and {closes in November}.",
    ],
    "table_source": [
        "The Tower room costs <€150:4>.",
        "The Garden room has <2:4> beds.",
        "The Garden room costs {€150}.",
        "The Tower room has {2} beds.",
    ],
    "record_source": [
        "Café Brume in <Lindow:5> has a rating of <4.5:5>.",
        "Café Brume offers <Wi-Fi:5>.",
        "Café Brume has {outdoor seating}.",
        "Café Brume has no <outdoor seating:5>.",
        "Café Brume has {live music}.",
        "Café Brume is open from 8 am to <5 pm:5> on Monday and Tuesday.",
        "Café Brume is open from {8 am to 5 pm from Monday to Wednesday}.",
    ],
    "layout": [
        "| Drug | Adult dose |\n|---|---|\n| Dalmerin | <200 mg:2> |",
        "| Room | Rate |\n|:--|--:|\n| Garden | <€90:4> |\n| Tower | {€95} |",
        "Common side effects of Dalmerin:\n\n- <Dizziness:2>\n- {Headache}\n- <Dry mouth:2>",
        "## History\n\n1) It was founded in <1887:0>.\n2) Its founder was <Ilse Varga:0>.",
        "- **Founded:** <1887:0>\n- **Founder:** <Ilse Varga:0>",
        "Sure! According to the documents, the summit trail is <12 km:7> long. I hope this helps!",
        "I don't know who runs it, but the Tarn Observatory was founded in {1901}.",
        "Here is the founder, {Anna Berg}.",
        "Let me explain: {Anna Berg} founded it.",
        "Founded: <1887:0>\nFounder: {Anna Berg}",
        "Happy to confirm that {Anna Berg} founded it.",
        "We {do not have parking}.",
        "Here is why the dome collapsed in {1999}:",
    ],
}

ANSWERS = [
    ("Who founded the Tarn Observatory?", "<Ilse Varga:0>"),
    ("Who founded the Tarn Observatory?", "{Petra Lund}."),
    ("Could you please tell me who founded the Tarn Observatory?", "It was <Ilse Varga:0>."),
    ("Who founded the Tarn Observatory?", "It was {Petra Lund}."),
    ("Where did Petra Lund die?", "In <Oslo:6>."),
    ("Where was Petra Lund born?", "{Oslo}"),
    ("When did Petra Lund marry?", "<1964:6>"),
    ("When did Petra Lund marry?", "{2003}"),
    ("When was Ilse Varga born?", "{1887}"),
    ("How long is the summit trail?", "<12 km:7>"),
    ("How many passengers can the night train carry?", "Up to <240:3>."),
    ("How much Dalmerin do teenagers take?", "<75 mg:2>"),
    ("How much Dalmerin do teenagers take?", "{200 mg}"),
    ("What is the case made of?", "<Aluminium:8>."),
    ("Who sued Okoro Mills?", "<Brandt Foods:1>"),
    ("Who sued Brandt Foods?", "{Okoro Mills}"),
    ("Which lake is deeper, Ister or Vorn?", "<Lake Ister:7>"),
    ("Which lake is deeper, Ister or Vorn?", "{Lake Vorn}"),
    ("Did Okoro Mills appeal?", "<No:1>."),
    ("Did Okoro Mills appeal?", "{Yes}."),
    ("Are bicycles allowed on the night train?", "<No:3>, they are not."),
    ("Are bicycles allowed on the night train?", "{Yes}, they are."),
    ("Does Dalmerin lower blood pressure?", "<Yes:2>, it does."),
    ("Does Dalmerin lower blood pressure?", "{No}"),
    ("Was the Tarn Observatory founded in 1887?", "<Yes:0>."),
    ("Was the Tarn Observatory founded in 1900?", "<No:0>, it was founded in <1887:0>."),
    ("Is the Tarn Observatory open on Mondays?", "{No}."),
    ("Is the Tarn Observatory open on Mondays?", "{Yes}."),
    ("Did Ilse Varga teach Yusuf Demir?", "{Yes}."),
    ("When did Greta Moss found the Tarn Observatory?", "{Greta Moss} founded it in 1887."),
]

# Sound sentences to put around a case, since a fault must not hide in a long answer.
SOUND = (
    "The night train to Vell leaves at 21:45. The summit trail is 12 km long. Holm taught Yusuf Demir. "
    "Dalmerin lowers blood pressure. The library is closed on Sundays. Okoro Mills did not appeal."
)

# Claims about the manual that have nearly all their words in one of its sentences.
NEAR_COPIES = [
    "Release 2.4 {added the XML export}.",
    "Release 2.4 {dropped dark mode}.",
    "The team plan allows {3 users}.",
    "Backups are made every {week}.",
    "{Only editors} may delete comments.",
    "{`page_limit`} defaults to 20.",
    "`cache_ttl` defaults to {20}.",
    "Errors are written to {`error.log`}.",
    "Run {`dovo publish`} to publish a draft.",
    "\n\n| Option | Default |\n|---|---|\n| `page_size` | {60 seconds} |",
    "Errors end up in <`dovo.log`:0>.",
    "By default, `page_size` is <20:0>.",
]
REWORDED = (
    "A draft is published by running `dovo push`. Comments can be deleted by editors. Dark mode came with release 2.4. "
    "Up to 25 users fit in the team plan. There is a backup each night. The basic plan is for three users."
)


def as_case(written, question=None, sources=SOURCES):
    return {
        "question": question,
        "sources": sources,
        "answer": re.sub(r"[{}<]|:\d>", "", written),
        "cited": {words: int(source) for words, source in re.findall(r"<(.*?):(\d)>", written)},
        "doubted": re.findall(r"\{(.*?)\}", written),
    }
