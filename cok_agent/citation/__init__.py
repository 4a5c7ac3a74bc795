"""Markers, references and their renderers."""
