"""Forms that are generated from a definition's fields."""

from dqkit.widgets.forms.controls import Choice, Control, picked, typed
from dqkit.widgets.forms.draft import FormDraft
from dqkit.widgets.forms.form import Form

__all__ = ["Choice", "Control", "Form", "FormDraft", "picked", "typed"]
