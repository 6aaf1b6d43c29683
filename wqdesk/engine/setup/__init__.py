"""The plant as its user has declared it, and later files held against that."""
