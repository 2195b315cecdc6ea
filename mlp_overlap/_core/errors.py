"""The failures that a user can put right, each told in one message."""


class UserError(Exception):
    """A failure whose message says all that the user needs: no traceback is shown."""


class InputError(UserError, ValueError):
    """An option, plan, file or model that cannot be used."""


class TrackingError(UserError):
    """The MLflow store cannot be reached, or refuses what we ask of it."""


class UnfinishedError(UserError):
    """A study stopped with its work saved. `result` is there if only the upload is missing."""

    def __init__(self, message: str, result: object = None) -> None:
        super().__init__(message)
        self.result = result


class AlreadyFinishedError(UserError):
    """There is nothing to resume."""
