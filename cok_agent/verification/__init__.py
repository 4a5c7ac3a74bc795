"""The support check, and the scores that are built on it."""
