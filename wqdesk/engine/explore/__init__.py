"""Describing a sheet: statistics, correlation, principal components."""
