"""Finding the facts that bear on a claim or a question. Whether they bear it out is the verifier's call."""
