"""Train, calibrate and measure the verifier."""
