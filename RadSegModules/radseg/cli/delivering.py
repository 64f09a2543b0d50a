"""`radseg export` and `radseg compare`."""

import sys
from argparse import Namespace

from tqdm import tqdm

from radseg.core.options import choice
from radseg.errors import RadSegError
from radseg.files import check_unused
from radseg.study.results_folder import ResultsFolder


def export(call: Namespace) -> int:
    from radseg.study.deliverables import write_deliverables

    status, cases = 0, write_deliverables(ResultsFolder(call.folder), call.out, reports=call.pdf, dicom=call.dicom)
    for name, problem in tqdm(cases, unit=" cases", disable=None):
        if problem:
            status = 1
            tqdm.write(f"{name}: {problem}", sys.stderr)
    print(f"Wrote {call.out}")
    return status


def compare(call: Namespace) -> int:
    from radseg.study.agreement import comparison
    from radseg.study.agreement.page import write_agreement

    if not call.reference.exists():
        raise RadSegError(f"{call.reference} does not exist.")
    check_unused(call.out)
    found = comparison.compare(ResultsFolder(call.folder), call.reference)
    write_agreement(found, [choice("--show", "", found.values).read(name) for name in call.show], call.out)
    for name, reason in found.left_out.items():
        print(f"Left out {name}: {reason}.", file=sys.stderr)
    print(f"Compared {found.cases} cases. The page is {call.out / 'agreement.pdf'}")
    return 0
