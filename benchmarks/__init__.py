"""Measurements of the product. Run them from the project's root, as `python -m benchmarks.NAME`."""
