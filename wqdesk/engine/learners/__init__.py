"""One file per learning method, and the catalog of them."""
