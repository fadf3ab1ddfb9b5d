"""The error that the command line and the workflow show without a traceback."""


class ComplabelError(ValueError):
    """Bad input or a failed resource. The message names the cause and, if there is one, the cure."""
