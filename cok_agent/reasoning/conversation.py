"""Finding this turn's question in a conversation, and making a follow-up stand alone."""

import re
from collections.abc import Sequence
from typing import Any, Literal, TypedDict
from uuid import uuid4

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, convert_to_messages

from cok_agent.errors import InputError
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
_LEANS_BACK = re.compile(
    r"(?i)\b(?:it|its|he|him|his|she|hers?|they|them|their|theirs|th(?:is|at|ese|ose)|there|then|ones?|same|other|else"
    r"|too|also|former|latter|first|second)\b|^\W*(?:and|but|or|so|no|what about|how about)\b"
)
_MARKER = re.compile(r" \[(?:\d{1,3}|\?)\]")

Kind = Literal["question", "follow_up", "small_talk"]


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
    earlier = [m for m in messages[:last] if isinstance(m, HumanMessage | AIMessage) and m.text.strip()]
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
    elif previous := _previous_question(earlier):
        if _consists_of(_REWORDING, request):
            turn["question"], turn["request"] = previous, f"{previous} {request}"
        elif _LEANS_BACK.search(request) or not re.search(r"(?<=\w\s)(?:[A-Z]\w|\d)", request):
            turn["kind"] = "follow_up"
    return turn


def standing_alone(turn: Turn, rewrite: BaseMessage) -> Turn:
    """The turn with the model's rewrite of its follow-up, unless the rewrite drops its point or invents one."""
    question = without_thoughts(rewrite.text).strip('"')
    asked, written = set(stems(turn["request"])), set(stems(question))
    invented = written - asked - set(stems(" ".join(turn["conversation"])))
    answered = turn["request"].endswith("?") and not question.endswith("?")
    if "\n" in question or answered or not written or 2 * len(invented) > len(written):
        return turn
    if 2 * len(asked & written) < len(asked):
        return turn
    return {**turn, "kind": "question", "request": question, "question": question}


def search_query(turn: Turn) -> str:
    """What to look up. A follow-up that could not be rewritten borrows the last exchange's words."""
    context = [line.partition(": ")[2] for line in turn["conversation"][-2:]] if turn["kind"] == "follow_up" else []
    return " ".join([turn["question"], *context])


def _messages(given: Any) -> list[BaseMessage]:
    try:
        return convert_to_messages(given if isinstance(given, list) else [given] if given else [])
    except (ValueError, TypeError, NotImplementedError) as error:
        raise InputError('Cannot read the messages: pass a list such as [("user", "your question")].') from error


def _consists_of(phrases: re.Pattern[str], text: str) -> bool:
    words = re.findall(r"[\w']+", text.lower().replace("’", "'"))
    return len(words) <= 14 and bool(phrases.fullmatch(" ".join(words) + " "))


def _previous_question(earlier: Sequence[BaseMessage]) -> str | None:
    for message in reversed(earlier):
        question = message.text if isinstance(message, HumanMessage) else message.response_metadata.get("question")
        if isinstance(question, str) and not any(_consists_of(kind, question) for kind in (_SMALL_TALK, _REWORDING)):
            return question[:MAX_QUESTION]
    return None


def _latest(earlier: Sequence[BaseMessage], most_words: int) -> list[str]:
    lines: list[str] = []
    left = most_words
    for message in reversed(earlier):
        # An earlier turn's markers would point at this turn's references. No message takes all the room.
        words = _MARKER.sub("", message.text[: 10 * most_words]).split()[: max(1, most_words // 2)]
        if (left := left - len(words)) < 0:
            break
        lines.append(f"{'User' if isinstance(message, HumanMessage) else 'Assistant'}: {' '.join(words)}")
    return lines[::-1]
