"""`radseg prepare`, `radseg train` and `radseg evaluate`."""

import math
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from radseg.core.exam import Exam
from radseg.core.options import choice
from radseg.errors import RadSegError
from radseg.exams.catalogue import find_exam
from radseg.export.tables import write_table
from radseg.inference.device import choose_device
from radseg.inference.fitted import save_fitted
from radseg.inference.model_files import bundled_model, check_model, read_model
from radseg.training.evaluation import run_trial, summary
from radseg.training.loop import Training, can_teach
from radseg.training.pack import Pack, imagenet_encoder
from radseg.training.recipe import Recipe


def prepare(call: Namespace) -> int:
    examples = list(find_exam(call.exam).part("dataset").examples(call.data, call.teacher))
    if call.leave_out_fold is not None and not any(one.about.get("fold") == call.leave_out_fold for one in examples):
        raise RadSegError(f"This data has no fold {call.leave_out_fold}.")
    examples = [one for one in examples if one.about.get("fold", -1) != call.leave_out_fold]
    Pack(call.exam, examples, {} if call.no_pretrained else imagenet_encoder()).save(call.out)
    print(f"Wrote {len(examples)} examples to {call.out}")
    return 0


def train(call: Namespace) -> int:
    exam = find_exam(call.exam)
    if call.method:
        method = choice("--method", "", exam.classical).read(call.method)
        save_fitted(call.out, exam.model_name({"method": method}), exam.part(method).fit(_pack_for(exam, call.data)))
    else:
        _train_a_network(exam, call)
    print(f"Wrote {call.out}")
    return 0


def _train_a_network(exam: Exam, call: Namespace) -> None:
    recipes = exam.part("recipe").RECIPES
    recipe = recipes.get(call.architecture or next(iter(recipes)))
    if recipe is None:
        raise RadSegError(f"There is no architecture '{call.architecture}'. Use {', '.join(recipes)}.")
    if call.shrink:
        if recipe.design["architecture"] in ("pyramid", "volume-unet"):
            raise RadSegError("--shrink is for the papers' networks. Name one with --architecture.")
        recipe = replace(recipe, design={**recipe.design, "shrink": call.shrink})
    start = bundled_model(recipe.model or call.exam) if call.start == "bundled" else call.start and Path(call.start)
    if call.out.resolve() in [known.resolve() for known in (start, call.teacher) if known]:
        raise RadSegError("The new model would replace the one that it starts from. Choose another --out.")
    if start:
        design = _design_of(start, recipe, call)
        if design != recipe.design and (call.architecture or design["architecture"] != recipe.design["architecture"]):
            raise RadSegError(f"{start} is another kind of network. Give its --architecture and --shrink.")
        recipe = replace(recipe, design=design)
    if call.teacher and not can_teach(_design_of(call.teacher, recipe, call), recipe.design):
        raise RadSegError(f"{call.teacher} cannot teach this network. Both must be pyramids, and it at least as wide.")
    if call.data.is_dir():
        _fine_tune(exam, recipe, start, call)
    else:
        _train(recipe, _pack_for(exam, call.data), start, call)


def _design_of(model: Path, recipe: Recipe, call: Namespace) -> dict[str, Any]:
    design: dict[str, Any] = read_model(model, recipe.model or call.exam, "np")[1]["design"]
    return design


def _pack_for(exam: Exam, path: Path) -> Pack:
    pack = Pack.load(path)
    if find_exam(pack.exam).model_name({}) != exam.model_name({}):
        raise RadSegError(f"{path} is a pack for {pack.exam}, not for {exam.name}.")
    return pack


def _train(recipe: Recipe, pack: Pack, start: Path | None, call: Namespace) -> None:
    given = {name: getattr(call, name) for name in ("steps", "batch_size", "learning_rate") if getattr(call, name)}
    Training(replace(recipe, **given), pack, choose_device(call.device), call.seed, start, call.teacher).run(call.out)


def _fine_tune(exam: Exam, recipe: Recipe, start: Path | None, call: Namespace) -> None:
    from radseg.study.fine_tuning import ReviewedCases, for_fine_tuning
    from radseg.study.results_folder import ResultsFolder

    if start is None or call.architecture:
        raise RadSegError("A results folder fine-tunes a model. Give --from bundled, and no --architecture.")
    cases = ReviewedCases(exam, ResultsFolder(call.data))
    before = cases.scores(start)
    _train(for_fine_tuning(recipe), cases.pack(start), start, call)
    after = cases.scores(call.out)
    print(f"Learnt from {len(cases.to_learn)} cases. On the {len(cases.held_out)} that were held out:")
    for name in before | after:
        print(f"  {name}: {before.get(name, math.nan):.3g} before, {after.get(name, math.nan):.3g} after")


def evaluate(call: Namespace) -> int:
    exam, hints = find_exam(call.exam), {"model": call.model, "device": call.device, "method": call.method}
    hints = exam.split(None, hints)[1]
    check_model(exam.model_name(hints), hints)
    choose_device(call.device)  # A wrong model or device must not score as a run of refusals.
    groups = exam.part("dataset").trials(call.data, call.split)
    for group in call.only or groups:
        if group not in groups:
            raise RadSegError(f"There is no group '{group}'. Use {', '.join(groups)}.")
        rows = {}
        for trial in tqdm(groups[group], group, unit="case", disable=None, leave=False):
            findings, rows[trial.case.name] = run_trial(exam, trial, hints)
            if call.out:
                from radseg.export.overlay import write_overlay

                write_overlay(findings, call.out / group / f"{trial.case.name}.png")
        scores = summary(rows.values())
        if call.out:
            named = ({"case": name, **row} for name, row in rows.items())
            write_table(call.out / f"{group}.csv", ["case", *scores], named)
        _print_scores(f"{group} ({call.split})", scores)
    return 0


def _print_scores(title: str, scores: dict[str, dict[str, float]]) -> None:
    print(f"\n{title:<40}" + "".join(f"{name:>9}" for name in next(iter(scores.values()), {})))
    for name, statistics in scores.items():
        cells = (f"{v:>9}" if isinstance(v, int) else f"{v:>9.3f}" for v in statistics.values())
        print(f"{name:<40}" + "".join(cells))
