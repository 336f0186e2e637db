"""The one exception that users see without a traceback."""


class InputError(Exception):
    """A file or setting that cannot be used. The message names it, the cause and the remedy."""
