"""Runs the plan's nodes as SQL, inside the database that holds the data."""
