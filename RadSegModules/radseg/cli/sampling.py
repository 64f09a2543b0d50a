"""`radseg sample`."""

from argparse import Namespace

from radseg.exams.catalogue import find_exam
from radseg.imaging.dicom_writing import write_synthetic_dicom


def sample(call: Namespace) -> int:
    path = write_synthetic_dicom(find_exam(call.exam).part("sample").sample(), call.out, f"synthetic-{call.exam}")
    print(f"Wrote {path}, a synthetic image.")
    return 0
