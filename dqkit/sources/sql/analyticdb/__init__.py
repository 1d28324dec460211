"""AnalyticDB for MySQL."""
