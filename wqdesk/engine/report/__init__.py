"""Excel reports."""
