"""English text as words, sentences and values. Nothing here loads a model."""
