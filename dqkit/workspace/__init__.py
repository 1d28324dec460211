"""The class that users hold, and the table of the kinds of definition that it keeps."""

from dqkit.definitions.saving import ChangedOnDisk
from dqkit.store import StorageError
from dqkit.workspace.workspace import Workspace

__all__ = ["ChangedOnDisk", "StorageError", "Workspace"]
