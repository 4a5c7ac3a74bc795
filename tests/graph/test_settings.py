import pytest

from cok_agent import Settings
from cok_agent.errors import InputError


@pytest.mark.parametrize(
    "setting", [{"markers": "word"}, {"second_opinion": True}, {"second_opinion": " "}, {"require_filter": "user"}]
)
def test_a_bad_value_is_refused_by_name(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        Settings(**setting)
