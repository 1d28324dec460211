"""What every screen is built from. Text is always shown as text, unless it is `Markup`."""
