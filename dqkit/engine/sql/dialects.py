from dqkit.sources.sql.dialect import Dialect

__all__ = ["Dialect"]
