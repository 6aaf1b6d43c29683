"""Everything but the window. No Qt."""
