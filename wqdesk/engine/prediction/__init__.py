"""From a model and samples to estimates and verdicts."""
