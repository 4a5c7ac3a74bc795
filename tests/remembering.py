"""Many tests put the same claim and evidence to the verifier, which always says the same. It need run only once.

As a script, this is the `cok` command with such a verifier.
"""

from cok_agent.cli import main
from cok_agent.models.verifier import Network


def remember_verdicts():
    logits, known = Network.logits, {}

    def remembering(network, pairs):
        if new := [pair for pair in dict.fromkeys(pairs) if (network, pair) not in known]:
            known.update(zip([(network, pair) for pair in new], logits(network, new), strict=True))
        return [known[network, pair] for pair in pairs]

    Network.logits = remembering


if __name__ == "__main__":
    remember_verdicts()
    raise SystemExit(main())
