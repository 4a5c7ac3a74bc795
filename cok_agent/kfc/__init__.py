"""Knowledge-informed Citation: build a data set from documents, train a model on it, and score its citations."""
