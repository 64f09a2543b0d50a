"""`radseg prepare`, `radseg train` and `radseg evaluate`."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from radseg.errors import RadSegError
from radseg.exams.catalogue import find_exam
from radseg.export.tables import write_table
from radseg.inference.device import choose_device
from radseg.inference.model import bundled_model, load_model
from radseg.training.evaluation import run_trial, summary
from radseg.training.loop import Training
from radseg.training.pack import Pack, imagenet_encoder


def prepare(call: Namespace) -> int:
    examples = list(find_exam(call.exam).part("dataset").examples(call.data, call.teacher))
    Pack(call.exam, examples, {} if call.no_pretrained else imagenet_encoder()).save(call.out)
    print(f"Wrote {len(examples)} examples to {call.out}")
    return 0


def train(call: Namespace) -> int:
    pack, recipes = Pack.load(call.data), find_exam(call.exam).part("recipe").RECIPES
    recipe = recipes.get(call.architecture or next(iter(recipes)))
    if recipe is None:
        raise RadSegError(f"There is no architecture '{call.architecture}'. Use {', '.join(recipes)}.")
    if pack.exam != call.exam:
        raise RadSegError(f"{call.data} is a pack for {pack.exam}, not for {call.exam}.")
    recipe = replace(
        recipe, **{n: getattr(call, n) for n in ("steps", "batch_size", "learning_rate") if getattr(call, n)}
    )
    start = bundled_model(recipe.model or call.exam) if call.start == "bundled" else call.start and Path(call.start)
    Training(recipe, pack, choose_device(call.device), call.seed, start).run(call.out)
    print(f"Wrote {call.out}")
    return 0


def evaluate(call: Namespace) -> int:
    exam, hints = find_exam(call.exam), {"model": call.model, "device": call.device}
    load_model(exam.model or exam.name, hints)  # A wrong model must not score as a run of refusals.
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
