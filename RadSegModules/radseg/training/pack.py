"""The pack: one compressed .npz with all that training needs."""

import io
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from PIL import Image

from radseg.errors import RadSegError
from radseg.files import replacing
from radseg.imaging.labelled import Labelled, Labels

LOSSY = "photo"  # A uint8 picture of this name is stored as a JPEG, at a fifth of the size.


@dataclass(frozen=True)
class Example:
    arrays: dict[str, np.ndarray]
    about: dict[str, Any]

    @classmethod
    def of(cls, labelled: Labelled, **about: Any) -> "Example":
        kinds = {"points": labelled.labels.points, "outlines": labelled.labels.outlines}
        labels = {kind: {n: at.round(2).tolist() for n, at in own.items()} for kind, own in kinds.items()}
        return cls({LOSSY: labelled.picture}, {"mm_per_pixel": labelled.mm_per_pixel, **labels, **about})

    def labels_in_mm(self) -> Labels:
        return Labels.from_json(self.about).moved(lambda at: at * self.about["mm_per_pixel"])


@dataclass(frozen=True)
class Pack:
    exam: str
    examples: list[Example]
    encoder: dict[str, np.ndarray] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        index = {"exam": self.exam, "examples": [example.about for example in self.examples]}
        groups = {str(n): example.arrays for n, example in enumerate(self.examples)}
        arrays: dict[str, Any] = {
            f"{group}/{name}": _to_jpeg(array) if name == LOSSY else array
            for group, members in {**groups, "encoder": self.encoder}.items()
            for name, array in members.items()
        }
        with replacing(path) as draft, draft.open("wb") as file:
            np.savez_compressed(file, index=json.dumps(index), **arrays)

    @classmethod
    def load(cls, path: Path) -> "Pack":
        groups: dict[str, dict[str, np.ndarray]] = {}
        try:
            with np.load(path) as file:
                index = json.loads(str(file["index"]))
                for key in set(file.files) - {"index"}:
                    group, name = key.split("/")
                    groups.setdefault(group, {})[name] = _from_jpeg(file[key]) if name == LOSSY else file[key]
        except (OSError, ValueError, KeyError, BadZipFile) as error:
            raise RadSegError(f"{path} is not a pack written by `radseg prepare`.") from error
        examples = [Example(groups[str(n)], about) for n, about in enumerate(index["examples"])]
        return cls(index["exam"], examples, groups.get("encoder", {}))


def imagenet_encoder() -> dict[str, np.ndarray]:
    """ResNet-18 up to its third stage, from Hugging Face."""
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    weights = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    return {
        name: value.astype(np.float16) if value.ndim > 1 else value
        for name, value in weights.items()
        if not name.startswith(("layer4", "fc"))
    }


def _to_jpeg(picture: np.ndarray) -> np.ndarray:
    Image.fromarray(picture).save(file := io.BytesIO(), "JPEG", quality=90)
    return np.frombuffer(file.getvalue(), np.uint8)


def _from_jpeg(stored: np.ndarray) -> np.ndarray:
    return np.array(Image.open(io.BytesIO(stored.tobytes()), formats=("JPEG",)))
