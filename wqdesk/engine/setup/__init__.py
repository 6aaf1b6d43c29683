"""The plant as its user has declared it, and later files held against that."""

DIFFERENCE = "setup_differs"
"""The code of the notice that a file differs from its setup."""
