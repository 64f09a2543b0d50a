"""The error that users see."""


class RadSegError(Exception):
    """A fault that the user can act on. Its text is shown as it is, with no traceback."""
