"""Other tools' check files: read as rules, and written as a data contract."""
