"""A classical method's fitted arrays, as a safetensors file. This needs no torch."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from radseg.core.annotation import Annotation
from radseg.core.case import Case
from radseg.inference.model_files import model_file, model_fingerprint, read_model, write_model

Arrays = Mapping[str, np.ndarray]


def save_fitted(path: Path, name: str, arrays: Arrays) -> None:
    write_model(path, save, {key: np.ascontiguousarray(values, np.float32) for key, values in arrays.items()}, name)


def detect_with_fitted(name: str, case: Case, detect: Callable[[Case, Arrays], Annotation]) -> Annotation:
    path = model_file(name, case.hints)
    return replace(detect(case, read_model(path, name, "np")[0]), model=model_fingerprint(path))
