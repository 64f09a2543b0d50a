"""Finding the images among the files and folders that a user names."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from radseg.errors import RadSegError
from radseg.imaging.image import Image
from radseg.imaging.reading import kind_of, read_image, reading

_EXTENSIONS = re.compile(r"(\.(png|jpe?g|tiff?|bmp|nrrd|nhdr|nii|nii\.gz|dcm|dicom|mp4|mov|avi))+$", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    """The files of one image. A DICOM image's name is a key that reveals no identity."""

    name: str
    paths: list[Path]
    modality: str | None = None
    is_dicom: bool = False
    study: str | None = None
    manoeuvre: str | None = None
    sagittal: bool = False
    localiser: bool = False

    def read(self) -> Image:
        return read_image(self.paths)


_Known = dict[str | Path, Source]


@dataclass
class Survey:
    sources: list[Source] = field(default_factory=list)
    skipped: dict[Path, str] = field(default_factory=dict)


def without_extensions(file_name: str) -> str:
    return _EXTENSIONS.sub("", file_name)


def find_sources(inputs: Iterable[Path], leave_out: Callable[[Path], bool] = lambda _: False) -> Survey:
    """A file that was named, or that looks like an image, is a source even if it is broken."""
    survey = Survey()
    by_key: _Known = {}
    instances: set[str] = set()
    for path, was_named in dict(_files(inputs, leave_out)).items():
        if path.is_dir():
            survey.skipped[path] = "It is a link to a folder. Give it as an input of its own."
            continue
        source, instance = _identify(path, by_key)
        if instance in instances:
            survey.skipped[path] = "It is a copy of another DICOM file."
        elif instance and source:
            instances.add(instance)
            by_key.setdefault(source.name, replace(source, paths=[])).paths.append(path)
        elif source or was_named or _EXTENSIONS.search(path.name):
            by_key[path] = source or _named_after(path)
        else:
            survey.skipped[path] = "It is not an image."
    survey.sources = list(by_key.values())
    return survey


def only_source(path: Path) -> Source:
    sources = find_sources([path]).sources
    if len(sources) != 1:
        raise RadSegError(f"{path} holds {len(sources)} images or series, and one is needed.")
    return sources[0]


def _files(inputs: Iterable[Path], leave_out: Callable[[Path], bool]) -> Iterator[tuple[Path, bool]]:
    for given in inputs:
        root = given.resolve()
        if not root.is_dir():
            yield given.parent.resolve() / given.name, True  # A link keeps its own name.
            continue
        for path in sorted(root.rglob("*")):
            hidden = any(part.startswith(".") for part in path.relative_to(root).parts)
            if (path.is_file() or (path.is_symlink() and path.is_dir())) and not hidden and not leave_out(path):
                yield path, False


def _identify(path: Path, known: _Known) -> tuple[Source | None, str | None]:
    """The image that a file belongs to, if any, and its DICOM instance UID."""
    try:
        with reading(path.name):
            kind = kind_of(path)
            if kind == "dicom":
                return _identify_dicom(path, known)
    except RadSegError:
        kind = "broken"  # Reading it as a case reports the cause.
    return _named_after(path) if kind else None, None


def _identify_dicom(path: Path, known: _Known) -> tuple[Source | None, str | None]:
    from radseg.imaging.dicom_tags import has_position, is_sagittal, manoeuvre_of, open_dicom

    dataset = open_dicom(path, pixels=False)
    if "Rows" not in dataset:
        return None, None
    modality, series = dataset.get("Modality"), dataset.get("SeriesInstanceUID")
    instance = str(dataset.get("SOPInstanceUID") or path)
    if series and has_position(dataset):
        key = str(series)
    else:  # Some exporters give every file one UID, so the content has a say too.
        key = instance = instance + hashlib.sha256(path.read_bytes()).hexdigest()
    if (name := dicom_key(key)) in known:
        return known[name], key + instance
    localiser = "LOCALIZER" in (dataset.get("ImageType") or ())
    study = dicom_key(str(dataset.get("StudyInstanceUID") or key))
    return Source(
        name, [path], modality, True, study, manoeuvre_of(dataset), is_sagittal(dataset), localiser
    ), key + instance


def dicom_key(unique: str) -> str:
    return "dicom-" + hashlib.sha256(unique.encode()).hexdigest()[:12]


def _named_after(path: Path) -> Source:
    return Source(without_extensions(path.name), [path])
