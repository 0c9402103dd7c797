"""From verdicts to metrics with intervals."""
