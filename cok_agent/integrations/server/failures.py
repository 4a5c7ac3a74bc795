"""What a client, and a visitor to the page, are told when a request fails."""

import logging
import re

from starlette.exceptions import HTTPException

from cok_agent.citation.paths import PathHider
from cok_agent.errors import CokError, InputError

logger = logging.getLogger(__name__)


def explain(error: Exception, hider: PathHider, *, to_visitor: bool = False) -> tuple[int, str]:
    """The status and the message. A visitor can't mend the server, so the remedy goes only to its log."""
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, InputError):
        return 400, hider.in_text(str(error))
    if not isinstance(error, CokError):
        logger.error("A request failed", exc_info=error)
        return 500, "The server failed. Its log says why."
    logger.warning("%s", error)
    message = hider.in_text(str(error))
    if to_visitor:
        problem = re.split(r" \(|[.:] |\.$", re.sub(r" at https?://\S+", "", message))[0]
        message = f"{problem}. Try again, or tell whoever runs this server."
    return 502, message
