"""Two tables side by side: row by row, and distribution by distribution."""
