"""Words for what cannot be sent to a model. It imports no provider's library."""

BLANK = "(no text)"
NO_PICTURE = "[A picture is left out here, since this model cannot be shown it.]"
