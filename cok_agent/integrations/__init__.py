"""Ways into the checker from agents, LangSmith and HTTP. Each module imports only what it needs."""
