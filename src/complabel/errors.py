"""The error that the command line and the workflow show without a traceback."""


class ComplabelError(ValueError):
    """Bad input or a failed resource. The message names the cause and, if there is one, the cure."""


class KeyFault(ComplabelError):
    """A fault in one key of a section. Whoever knows the section's path can put it in front."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"{key}: {problem}")
        self.key, self.problem = key, problem
