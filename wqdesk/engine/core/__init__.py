"""Types and helpers that every other part of the engine uses."""
