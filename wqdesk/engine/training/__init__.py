"""From samples and a recipe to a scored, calibrated model."""
