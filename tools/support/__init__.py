"""Fit and benchmark the support check."""
