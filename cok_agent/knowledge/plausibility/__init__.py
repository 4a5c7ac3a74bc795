"""How likely a triple is that no source states. It feeds factuality, and never earns a citation."""
