"""Anatomy, landmarks and clinical measurements from medical images. Research software."""

from typing import TYPE_CHECKING, Any

from radseg.errors import RadSegError
from radseg.version import __version__

if TYPE_CHECKING:
    from radseg.exams.analysis import analyze

__all__ = ["RadSegError", "__version__", "analyze"]


def __getattr__(name: str) -> Any:
    """Load `analyze` on first use, so that `radseg --help` need not wait for numpy."""
    if name != "analyze":
        raise AttributeError(f"module 'radseg' has no attribute '{name}'")
    from radseg.exams.analysis import analyze

    return analyze
