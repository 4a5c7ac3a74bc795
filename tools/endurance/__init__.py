"""Trials too long for the test suite: `python -m tools.endurance DATA [NAME ...]`."""
