"""The BOD bench: which bottles to set, the form that comes back filled in, and its quality control."""
