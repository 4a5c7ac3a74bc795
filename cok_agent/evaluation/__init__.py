"""Measuring methods on tasks, question-answering cases and check cases."""
