"""Forms that are generated from a definition's fields."""
