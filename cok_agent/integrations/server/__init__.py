"""The HTTP server: an OpenAI-compatible chat endpoint, an endpoint for `check`, and a chat page."""

from cok_agent.errors import MissingExtraError

try:
    import starlette  # noqa: F401
    import uvicorn  # noqa: F401
except ImportError as error:
    raise MissingExtraError("The server", "serve") from error

from cok_agent.integrations.server.app import create_app
from cok_agent.integrations.server.guard import Access

__all__ = ["Access", "create_app"]
