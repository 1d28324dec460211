"""A workspace's definitions as files, and what every use case is handed."""

from dqkit.definitions.change_log import last_changed, note_change
from dqkit.definitions.context import FORMAT_VERSION, Context, Kind
from dqkit.definitions.files import (
    base_of,
    given_or_saved,
    last_good,
    load,
    load_all,
    load_monitor,
    load_pipeline,
    names_of,
    path_of,
    text_of,
    try_load,
    usable,
)
from dqkit.definitions.helpers import file_name, free_name, refuse_unknown, several, user_name
from dqkit.definitions.saving import as_saved, delete, prepared, save
