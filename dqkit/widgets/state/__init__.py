"""What the screens edit and ask, with no widget in it."""
