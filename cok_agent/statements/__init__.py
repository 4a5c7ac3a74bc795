"""Sources as statements: short texts that stand alone, each with the offsets that it quotes."""

from cok_agent.statements.reading import read_statements
from cok_agent.statements.statement import Statement

__all__ = ["Statement", "read_statements"]
