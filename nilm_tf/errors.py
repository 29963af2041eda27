"""The one exception that a user's mistake raises."""


class NilmError(ValueError):
    """Input that cannot be used. The message names the cause and the remedy."""
