"""Same-day estimates of slow water-quality tests."""

__version__ = "1.0.1"
