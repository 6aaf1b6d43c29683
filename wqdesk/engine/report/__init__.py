"""Words, tables and charts for what the other folders found, and the reports that are made from them."""
