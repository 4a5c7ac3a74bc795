"""Many tests put the same claim and evidence to the verifier, which always says the same. It need run only once.

As a script, this is the `cok` command with such a verifier.
"""

from cok_agent.cli import main
from cok_agent.models.verifier import TrainedVerifier


def remember_verdicts():
    verify, outcomes = TrainedVerifier.verify, {}

    def remembering(verifier, pairs):
        if new := [pair for pair in dict.fromkeys(pairs) if (verifier, pair) not in outcomes]:
            outcomes.update(zip([(verifier, pair) for pair in new], verify(verifier, new), strict=True))
        return [outcomes[verifier, pair] for pair in pairs]

    TrainedVerifier.verify = remembering


if __name__ == "__main__":
    remember_verdicts()
    raise SystemExit(main())
