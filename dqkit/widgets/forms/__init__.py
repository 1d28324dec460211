"""Forms that are generated from a definition's fields."""

from dqkit.widgets.forms.controls import Control, choice, picked
from dqkit.widgets.forms.draft import FormDraft
from dqkit.widgets.forms.form import Form

__all__ = ["Control", "Form", "FormDraft", "choice", "picked"]
