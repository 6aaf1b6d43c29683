"""Fitted state as plain arrays, and the model file."""
