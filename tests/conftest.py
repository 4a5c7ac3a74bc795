import os
import signal

import pytest
from hypothesis import HealthCheck, settings

os.environ["LANGSMITH_TRACING"] = "false"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

# A suite that starts in the background ignores Ctrl-C, and so would the commands that it tests for that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def remembered_verdicts():
    """Many tests put the same claim and evidence to the verifier, which always says the same. It runs once for each."""
    from cok_agent.models.verifier import TrainedVerifier

    verify, outcomes = TrainedVerifier.verify, {}

    def remembering(verifier, pairs):
        if new := [pair for pair in dict.fromkeys(pairs) if (verifier, pair) not in outcomes]:
            outcomes.update(zip([(verifier, pair) for pair in new], verify(verifier, new), strict=True))
        return [outcomes[verifier, pair] for pair in pairs]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TrainedVerifier, "verify", remembering)
        yield
