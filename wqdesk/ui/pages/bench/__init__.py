"""The BOD bench: bottles to set, the forms that come back, and control charts."""
