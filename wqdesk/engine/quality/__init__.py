"""Checks that query the record, the answers that people give, and the record with the proposals applied."""
