"""The study section: running a folder, exporting its results, and learning from them."""

from pathlib import Path
from typing import Any

import qt

from radseg.core.exam import Exam
from radseg.errors import RadSegError
from radseg.panel import controls, requirements
from radseg.panel.inputs import Inputs
from radseg.panel.long_work import LongWork
from radseg.study.batch import Batch
from radseg.study.exporting import unused
from radseg.study.planning import plan_cases
from radseg.study.results_folder import ResultsFolder
from radseg.study.survey import survey_for


class Study:
    def __init__(self, layout: Any, exam: Exam, inputs: Inputs) -> None:
        self._exam, self._inputs = exam, inputs
        self.box, self.form = controls.section(layout, "Whole study", folded=True)
        self.path = controls.text_field("a new or existing folder", "The folder that holds the study's results.")
        self.table = controls.text_field("optional", "A CSV or Excel table of each case's scale, age and so on.")
        for title, field, ask in (
            ("Results", self.path, qt.QFileDialog.getExistingDirectory),
            ("Case table", self.table, qt.QFileDialog.getOpenFileName),
        ):
            self.form.addRow(title, controls.with_chooser(field, title, ask))
        self.run = controls.button("Run a folder…", "Analyse every image. Finished cases are skipped.", self._run)
        self.export = controls.button("Export", "Write tables and PDF reports beside the results folder.", self._export)
        self.dicom = controls.with_tip(qt.QCheckBox("DICOM too"), "SEG and SR for a PACS. They name the patient.")
        self.fine_tune = controls.button("Fine-tune…", "Learn from the accepted and corrected cases.", self._fine_tune)
        self.form.addRow(controls.row(self.run, self.export, self.dicom, self.fine_tune))
        self.work = LongWork(self.form)

    def results(self) -> ResultsFolder:
        if not self.path.text.strip():
            raise RadSegError("Choose a results folder first.")
        return ResultsFolder(controls.typed_path(self.path))

    def _run(self) -> None:
        self.work.check_idle()
        results, folder = self.results(), qt.QFileDialog.getExistingDirectory(None, "A folder of images")
        if folder and requirements.ensure_requirements():
            survey = survey_for(self._exam, [Path(folder)])
            table = controls.typed_path(self.table) if self.table.text.strip() else None
            cases = plan_cases(self._exam, survey.sources, self._inputs.model_hints(), table, results.names_in_use())
            results.add_cases(cases)
            remark = f"{len(survey.skipped)} files or series do not suit this exam." * bool(survey.skipped)
            self.work.run_jobs(
                list(map(Batch(self._exam.name, results.path).job, cases)), results.write_measurements, remark
            )

    def _export(self) -> None:
        folder = self.results().path
        if requirements.ensure_requirements(requirements.EXPORT):
            out = unused(folder.parent, f"{folder.name}-export")
            self.work.run_command("export", folder, "--out", out, "--pdf", *["--dicom"] * self.dicom.checked)

    def _fine_tune(self) -> None:
        folder, model = self.results().path, self._inputs.fields["model"]
        out = qt.QFileDialog.getSaveFileName(None, "The new model", "model.safetensors", "Models (*.safetensors)")
        if out and requirements.ensure_requirements():
            self.work.run_command(
                *("train", self._exam.name, "--data", folder, "--from", model.text.strip() or "bundled", "--out", out),
                on_success=lambda: setattr(self.work.status, "text", f"{self.work.status.text}\n{_HOW_TO_USE}"),
            )


_HOW_TO_USE = "To use it, put its path under Options, Model."
