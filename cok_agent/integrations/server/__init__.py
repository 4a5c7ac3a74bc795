"""The HTTP server: OpenAI-compatible chat endpoints, an endpoint for `check`, and a chat page."""

from cok_agent.errors import MissingExtraError

try:
    import starlette  # noqa: F401
    import uvicorn  # noqa: F401
except ImportError as error:
    raise MissingExtraError("The server", "serve") from error

from cok_agent.integrations.server.assistant import Assistant
from cok_agent.integrations.server.guard import Access
from cok_agent.integrations.server.running import serve

__all__ = ["Access", "Assistant", "serve"]
