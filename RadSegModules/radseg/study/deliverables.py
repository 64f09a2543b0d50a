"""A results folder as tables, reports and DICOM, in a new folder."""

import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from radseg.core.findings import Findings
from radseg.errors import RadSegError, explain
from radseg.export.tables import CASE_COLUMNS, MEASUREMENT_COLUMNS, case_row, decision_of, write_table
from radseg.files import check_unused, replacing
from radseg.study.case_folder import CaseFolder, findings_of
from radseg.study.results_folder import ResultsFolder, with_sources


def write_deliverables(
    results: ResultsFolder, out: Path, *, reports: bool, dicom: bool
) -> Iterator[tuple[str, str | None]]:
    """Yield each case that gets files of its own, with the reason if that failed."""
    results.check_measured()
    check_unused(out)
    if reports:
        from radseg.export.case_report import write_case_report
        from radseg.export.study_report import write_study_report

        write_study_report(results.all_stored(), out / "summary.pdf")
    _write_tables(results, out)
    sources = results.sources()
    for stored in results.all_stored() if reports or dicom else ():
        name, findings = stored["case"], findings_of(stored)
        if findings is None or decision_of(stored) == "rejected":
            continue
        try:
            findings = with_sources(findings, CaseFolder(results.path / name), sources).named(name)
            if reports:
                write_case_report(findings, stored, out / "reports" / f"{name}.pdf")
            if dicom:
                with warnings.catch_warnings(action="ignore"):  # Their text can quote a patient's name.
                    _write_dicom(findings, stored, sources[name], out / "dicom" / name)
        except ModuleNotFoundError:
            raise
        except Exception as error:
            yield name, explain(error)
        else:
            yield name, None


def _write_tables(results: ResultsFolder, out: Path) -> None:
    from radseg.export.workbook import write_workbook

    cases = list(map(case_row, results.all_stored()))
    columns = list(dict.fromkeys((*CASE_COLUMNS[:-2], *(c for row in cases for c in row if c not in CASE_COLUMNS))))
    columns += CASE_COLUMNS[-2:]
    write_table(out / "cases.csv", columns, cases)
    write_table(out / "measurements.csv", MEASUREMENT_COLUMNS, results.measurement_rows())
    sheets = {"cases": (columns, cases), "measurements": (MEASUREMENT_COLUMNS, results.measurement_rows())}
    write_workbook(out / "measurements.xlsx", sheets)


def _write_dicom(findings: Findings, stored: Mapping[str, Any], paths: Mapping[str, list[Path]], out: Path) -> None:
    from radseg.export.dicom_report import report_of
    from radseg.export.dicom_seg import segmentation_of
    from radseg.export.dicom_sources import source_frames

    case = findings.case
    frames = {role: source_frames(paths[role], image) for role, image in case.given.items()}
    files = {id(frame.dataset): frame.dataset for own in frames.values() for frame in own}
    if len({str(file.PatientID) for file in files.values()}) > 1:
        raise RadSegError("Its images are of different patients.")
    first = frames[case.role][0].dataset
    documents = {f"{role}.seg.dcm": segmentation_of(findings, findings.view(role), frames[role]) for role in frames}
    report = report_of(findings, stored, frames[case.role], list(files.values()))
    for name, document in {**documents, "report.sr.dcm": report}.items():
        if document:
            for tag in {"DeidentificationMethod", "DeidentificationMethodCodeSequence"} & set(first.dir()):
                document.add(first[tag])
            with replacing(out / name) as draft:
                document.save_as(draft, enforce_file_format=True)
