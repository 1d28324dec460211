"""The workbench's first screen for a workspace: the scorecard, and its incidents."""
