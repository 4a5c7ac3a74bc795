"""The middleware's name for `TurnContext`."""

from cok_agent.reasoning.context import TurnContext as Inquiry

__all__ = ["Inquiry"]
