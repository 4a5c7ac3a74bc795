"""Finding this turn's question in a conversation, and making a follow-up stand alone."""

import re
from collections.abc import Sequence
from typing import Any, Literal, TypedDict
from uuid import uuid4

from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, HumanMessage, SystemMessage, convert_to_messages

from cok_agent.errors import InputError
from cok_agent.language.questions import split_question
from cok_agent.language.words import stems
from cok_agent.limits import MAX_QUESTION, refuse_past
from cok_agent.plain import plain_text
from cok_agent.reasoning.parser import without_thoughts

_SMALL_TALK = re.compile(
    r"(?:(?:hi|hello|hey|hiya|howdy|greetings|yo|good (?:morning|afternoon|evening|day|night)|morning|(?:good)?bye"
    r"|see you(?: later| soon)?|take care|(?:many )?thanks?(?: you)?(?: (?:so|very) much| a lot)?|thx|cheers|ok(?:ay)?"
    r"|great|nice|cool|perfect|awesome|got it|i see|no problem|there|again|everyone|all|friend|and|oh|today"
    r"|for (?:your|the) (?:help|answer|time)|that(?:'s| is| was) (?:all|great|(?:very |really )?helpful)|that helps"
    r"|how are you(?: doing)?|how(?:'s| is) it going|what's up|(?:nice|pleased) to meet you|have a (?:good|nice) day"
    r"|who are you|what can you do|can you help me|i have a question) )+"
)
_REWORDING = re.compile(
    r"(?:(?:say|put|make|explain|rephrase|reword|repeat|restate|shorten|simplify|summari[sz]e|expand|elaborate|give|tell"
    r"|write|be|answer|can|could|would|you|please|now|again|that|it|this|the|your|me|more|less|much|a|an|bit|little|in"
    r"|as|on|one|two|single|few(?:er)?|words?|sentences?|lines?|bullets?|points?|list|table|plain|english|terms|detail"
    r"|brief(?:ly|er)?|short(?:ly|er)?|long(?:er)?|simpl(?:y|er?)|concise(?:ly)?|clear(?:ly|er)?|formal(?:ly)?) )+"
)
_DOUBT = re.compile(
    r"(?:(?:are you (?:quite |really )?(?:sure|certain)|(?:you )?sure|(?:about|of) (?:that|this|it)|really|seriously"
    r"|is (?:that|this|it) (?:really )?(?:right|true|correct|so)|how do you know|says who|(?:double )?check again"
    r"|what(?:'s| is) (?:the|your) source|please|that|hmm) )+"
)
# A "yes" to "Are you sure?" would be checked as an answer to the question itself.
_LOOK_AGAIN = "The user doubts you. Read the sources again and give the answer, without saying how sure you are."
_OVERVIEW = re.compile(
    r"(?:(?:hi|hello|so|ok(?:ay)?) )?(?:what|which) (?:else )?"
    r"(?:(?:(?:kinds?|sorts?) of )?(?:topics|things|questions|subjects|documents|sources) )?"
    r"(?:(?:can|could|may|should) i ask(?: you)?|(?:can|do) you (?:know|cover|answer|have|help(?: me)? with|tell me))"
    r"(?: about| here)? "
)
_NO_NEW_QUESTION = (_SMALL_TALK, _REWORDING, _DOUBT, _OVERVIEW)
_LEANS_BACK = re.compile(
    r"(?i)\b(?:it|its|he|him|his|she|hers?|they|them|their|theirs|th(?:is|at|ese|ose)|there|then|ones?|same|other|else"
    r"|too|also|former|latter|first|second)\b|^\W*(?:and|but|or|so|no|what about|how about)\b"
)
_MARKER = re.compile(r" \[(?:\d{1,3}|\?)\]")

_MOST_MESSAGES = 20
_LONGEST_PHRASE = 14  # Words. A longer message is more than small talk or a request to say it again.
_MOST_INVENTED, _LEAST_KEPT = 0.5, 0.5  # The share of a rewrite's words that are new, and of the question's it keeps.
_WORD_LENGTH = 10  # Characters, generously, so that a huge message need not be read whole.

Kind = Literal["question", "follow_up", "small_talk", "overview"]


class Turn(TypedDict):
    """One turn of a conversation."""

    id: str
    kind: Kind
    request: str  # What the model is asked.
    question: str  # What is looked up and must be answered.
    conversation: list[str]  # The latest earlier messages. They help the model, and are never evidence.
    system: str


def read_turn(given: Any, most_words: int) -> Turn:
    """The turn that the last user message opens, with at most `most_words` of what came before."""
    messages = _messages(given)
    last = next((at for at in reversed(range(len(messages))) if isinstance(messages[at], HumanMessage)), None)
    request = "" if last is None else plain_text(messages[last].text).strip()
    if not request:
        raise InputError("The question is empty: send a user message that has text.")
    refuse_past(MAX_QUESTION, len(request), "question", "pass long text as a document")
    said = [one for one in messages[:last] if isinstance(one, HumanMessage | AIMessage) and one.text.strip()]
    earlier = said[-_MOST_MESSAGES:]
    turn = Turn(
        id=uuid4().hex,
        kind="question",
        request=request,
        question=request,
        conversation=_latest(earlier, most_words),
        system="\n\n".join(message.text for message in messages if isinstance(message, SystemMessage)),
    )
    if _consists_of(_SMALL_TALK, request):
        turn["kind"] = "small_talk"
    elif _consists_of(_OVERVIEW, request):
        turn["kind"] = "overview"
    elif questions := _questions(earlier):
        if _asks_again(request):
            previous, is_rewritten = questions[-1]
            instruction = _LOOK_AGAIN if _consists_of(_DOUBT, request) else request
            turn["question"], turn["request"] = previous, f"{previous} {instruction}"
            # Where the history is only text, the last question is still in the user's own words.
            if len(questions) > 1 and not is_rewritten and _leans_back(previous):
                turn["kind"] = "follow_up"
        elif _leans_back(request):
            turn["kind"] = "follow_up"
    return turn


def recent(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """All that `read_turn` needs of a conversation: the system messages, and the text of the latest others."""
    last = max((at for at, message in enumerate(messages) if isinstance(message, HumanMessage)), default=-1)
    said = [one for one in messages[: last + 1] if isinstance(one, HumanMessage | AIMessage)][-_MOST_MESSAGES - 1 :]
    bare: list[AnyMessage] = [
        type(one)(str(one.text), id=one.id, response_metadata={"question": one.response_metadata.get("question")})
        for one in said
    ]
    return [*(message for message in messages if isinstance(message, SystemMessage)), *bare]


def standing_alone(turn: Turn, rewrite: BaseMessage) -> Turn:
    """The turn with the model's rewrite of its follow-up, unless the rewrite drops its point or invents one."""
    question = without_thoughts(rewrite.text).strip('"')
    asked, written = set(stems(turn["question"])), set(stems(question))
    invented = written - asked - set(stems(" ".join(turn["conversation"])))
    answered = turn["question"].endswith("?") and not question.endswith("?")
    if "\n" in question or answered or not written:
        return turn
    if len(invented) > _MOST_INVENTED * len(written) or len(asked & written) < _LEAST_KEPT * len(asked):
        return turn
    instruction = turn["request"].removeprefix(turn["question"])
    return {**turn, "kind": "question", "request": question + instruction, "question": question}


def search_queries(turn: Turn) -> list[str]:
    """The whole question and, if it asks several things, each of its parts."""
    parts = split_question(turn["question"])
    return [search_query(turn), *(parts if len(parts) > 1 else [])]


def search_query(turn: Turn) -> str:
    """What to look up. A follow-up that could not be rewritten borrows the last exchange's words."""
    if turn["kind"] != "follow_up":
        return turn["question"]
    exchanges = 1 if turn["request"] == turn["question"] else 2  # When asked again, the last is the question's own.
    lines = turn["conversation"][-2 * exchanges :]
    return " ".join([turn["question"], *(line.partition(": ")[2] for line in lines)])


def _messages(given: Any) -> list[BaseMessage]:
    if not given:
        return []
    try:
        return convert_to_messages(given if isinstance(given, list) else [given])
    except (ValueError, TypeError, NotImplementedError) as error:
        raise InputError('Cannot read the messages: pass a list such as [("user", "your question")].') from error


def _consists_of(phrases: re.Pattern[str], text: str) -> bool:
    words = re.findall(r"[\w']+", text.lower().replace("’", "'"))
    return len(words) <= _LONGEST_PHRASE and bool(phrases.fullmatch(" ".join(words) + " "))


def _asks_again(text: str) -> bool:
    return _consists_of(_REWORDING, text) or _consists_of(_DOUBT, text)


def _leans_back(text: str) -> bool:
    """Whether it may need the conversation to be understood: it has a pronoun, or no name."""
    return bool(_LEANS_BACK.search(text)) or not re.search(r"(?<=\w\s)(?:[A-Z]\w|\d)", text)


def _questions(earlier: Sequence[BaseMessage]) -> list[tuple[str, bool]]:
    """The earlier questions, each with whether it comes from one of our messages, where it stands alone."""
    found = []
    for message in earlier:
        is_ours = not isinstance(message, HumanMessage)
        text = message.response_metadata.get("question") if is_ours else message.text
        if isinstance(text, str) and not any(_consists_of(phrases, text) for phrases in _NO_NEW_QUESTION):
            found.append((text[:MAX_QUESTION], is_ours))
    return found


def _latest(earlier: Sequence[BaseMessage], most_words: int) -> list[str]:
    lines: list[str] = []
    left = most_words
    for message in reversed(earlier):
        # An earlier turn's markers would point at this turn's references. No message takes all the room.
        words = _MARKER.sub("", message.text[: _WORD_LENGTH * most_words]).split()[: max(1, most_words // 2)]
        if (left := left - len(words)) < 0:
            break
        lines.append(f"{'User' if isinstance(message, HumanMessage) else 'Assistant'}: {' '.join(words)}")
    return lines[::-1]
