"""The library's LPS and the scene's RAS."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from vtkmodules.vtkCommonMath import vtkMatrix4x4

_FLIP = np.diag((-1.0, -1.0, 1.0, 1.0))


def flipped(point: ArrayLike) -> np.ndarray:
    """LPS to RAS, or back."""
    return np.asarray(np.asarray(point) * _FLIP.diagonal()[:3])


def to_ras_matrix(index_to_lps: np.ndarray) -> Any:
    matrix = vtkMatrix4x4()
    matrix.DeepCopy((_FLIP @ index_to_lps).ravel().tolist())
    return matrix


def to_lps_matrix(fill_in_ras_matrix: Any) -> np.ndarray:
    """Takes a VTK getter, such as a volume's `GetIJKToRASMatrix`."""
    matrix = vtkMatrix4x4()
    fill_in_ras_matrix(matrix)
    return np.asarray(_FLIP @ np.array([[matrix.GetElement(r, c) for c in range(4)] for r in range(4)]))
