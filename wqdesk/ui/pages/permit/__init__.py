"""The Permit page, the grid in which a permit is entered, and the month-end page."""
