"""Which of the inputs an exam is run on."""

from collections.abc import Collection, Sequence
from pathlib import Path

from radseg.core.exam import Exam
from radseg.errors import RadSegError
from radseg.imaging.sources import Source, Survey, find_sources
from radseg.study.case_folder import FINDINGS


def survey_for(exam: Exam, inputs: Sequence[Path], others: Collection[Source] = ()) -> Survey:
    """Earlier results among the inputs are not inputs. Nor are an export's other series, beside one that suits."""
    survey = find_sources(inputs, leave_out=lambda path: (path.parent / FINDINGS).exists())
    sources, named = [source for source in survey.sources if source not in others], {path.resolve() for path in inputs}
    unsuited = [
        one for one in sources if (one.localiser or not exam.suits(one.modality)) and not named & set(one.paths)
    ]
    if len(unsuited) < len(sources):
        survey.skipped |= {
            one.paths[0]: f"It is {'a localiser' if one.localiser else one.modality}." for one in unsuited
        }
        sources = [source for source in sources if source.paths[0] not in survey.skipped]
    if not sources:
        raise RadSegError(f"No image was found in {', '.join(map(str, inputs))}.")
    return Survey(sources, survey.skipped)
