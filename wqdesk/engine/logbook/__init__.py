"""The lab's record of layouts, models, limits, estimates and results."""
