"""The Queries page, and the card with which any page asks about one query."""
