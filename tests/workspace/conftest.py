from tests.workspaces import _in_an_empty_folder, either_ws, history_url, ws  # noqa: F401
