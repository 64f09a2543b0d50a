"""The worker process. It is run as a file, since Slicer's module folders are not on its path."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[2])

    from radseg.exams.catalogue import find_exam
    from radseg.inference.worker import serve

    serve(lambda exam, case: find_exam(exam).detect(case))
