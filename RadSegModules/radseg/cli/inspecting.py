"""`radseg inspect`."""

from argparse import Namespace

from radseg.errors import RadSegError
from radseg.exams.catalogue import exam_names, find_exam
from radseg.export.wording import scale_text
from radseg.imaging.sources import Source, find_sources


def inspect(call: Namespace) -> int:
    survey, status = find_sources(call.inputs), 0
    for source in survey.sources:
        more = f" and {len(source.paths) - 1} more files" * (len(source.paths) > 1)
        print(f"{source.name}\n  file:   {source.paths[0]}{more}")
        try:
            print(_description(source))
        except RadSegError as error:
            print(f"  error:  {error}")
            status = 1
    for path, reason in survey.skipped.items():
        print(f"Skipped {path}: {reason}")
    return status


def _description(source: Source) -> str:
    image = source.read()
    frames, slices, rows, columns = image.pixels.shape
    suited = [name for name in exam_names() if find_exam(name).suits(image.header.modality)]
    modality = image.header.modality or "unknown modality"
    lines = [
        f"  image:  {modality}, {columns} x {rows}, slices {slices}, frames {frames}",
        f"  scale:  {scale_text(image.calibration)}",
        f"  suits:  {', '.join(suited) or 'no exam'} (by its modality)",
    ]
    return "\n".join(lines + [f"  note:   {note}" for note in image.header.notes])
