"""The failures that a user can put right, each told in one message."""


class UserError(Exception):
    """A failure whose message says all that the user needs: no traceback is shown."""


class InputError(UserError, ValueError):
    """An option, plan, file or model that cannot be used."""


class TrackingError(UserError):
    """The MLflow store cannot be reached, or refuses what we ask of it."""
