"""A long sentence in pieces."""

from cok_agent.language.words import count_words, tokenize


def cut_long(text: str, start: int, end: int, limit: int) -> list[tuple[int, int]]:
    """The range in pieces of at most `limit` words, cut at punctuation where there is some."""
    if end - start <= limit or count_words(text[start:end]) <= limit:
        return [(start, end)]
    words, first, pieces = tokenize(text, start, end), 0, []
    while len(words) - first > limit:
        late = range(first + limit, first + limit // 2, -1)
        first = next((index for index in late if text[words[index - 1].end] in ",;:.，"), first + limit)
        pieces.append((start, words[first - 1].end))
        start = words[first].start
    return [*pieces, (start, end)]
