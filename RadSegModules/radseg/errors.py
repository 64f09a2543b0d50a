"""The error that users see."""


class RadSegError(Exception):
    """A fault that the user can act on. Its text is shown as it is, with no traceback."""


def explain(error: Exception) -> str:
    """One sentence for the user about anything that went wrong with a case."""
    if isinstance(error, RadSegError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this case."
    if isinstance(error, OSError) and error.strerror:
        return f"A file cannot be read or written: {error.strerror}."
    return f"RadSeg failed on this case ({type(error).__name__}: {error}). Please report it."
