"""Apache Hive."""
