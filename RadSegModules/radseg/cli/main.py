"""The command line's grammar. Each command's code is imported only when it is called."""

import argparse
import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from radseg.errors import RadSegError
from radseg.exams.catalogue import exam_names
from radseg.version import __version__

WRONG_CALL = 2


def program() -> int:
    """`main`, for a process that ends with it."""
    status = main()
    gc.freeze()  # Else Python spends half a second on torch's and Slicer's objects as it exits.
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    call = _parser().parse_args(arguments)
    try:
        status: int = getattr(import_module(f"radseg.cli.{call.module}"), call.command)(call)
    except (RadSegError, OSError) as error:
        print(f"radseg: {error}", file=sys.stderr)
        return WRONG_CALL
    except ModuleNotFoundError as error:
        print(f"radseg: this needs the Python package '{error.name}'.", file=sys.stderr)
        return WRONG_CALL
    except KeyboardInterrupt:
        return 130
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("radseg", description="Outlines, landmarks and measurements. Research software.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, module: str, summary: str, *, exam: bool = True) -> argparse.ArgumentParser:
        one = commands.add_parser(name, help=summary, description=summary)
        one.set_defaults(module=module)
        if exam:
            one.add_argument("exam", choices=exam_names(), metavar="EXAM", help="one of %(choices)s")
        return one

    run = command("run", "analysing", "analyse images")
    run.add_argument(
        "inputs", nargs="+", type=Path, metavar="INPUT", help="a file, a DICOM folder, or a folder of cases"
    )
    _add_out(run, "DIR", "the results folder")
    run.add_argument("--mm-per-pixel", metavar="X", help="the scale, for images that have none")
    run.add_argument("--age", metavar="YEARS", help="the age, for files that have none")
    run.add_argument(
        "--with",
        dest="others",
        action="append",
        default=[],
        type=_pair,
        metavar="ROLE=FILE",
        help="a further image of the same case",
    )
    run.add_argument(
        "--set",
        dest="options",
        action="append",
        default=[],
        type=_pair,
        metavar="NAME=VALUE",
        help="any other option, such as seed=210,64",
    )
    run.add_argument("--cases", type=Path, metavar="TABLE", help="a CSV table of options for each case")
    run.add_argument("--method", metavar="NAME", help="how to detect; the default is the network")
    _add_model(run)
    run.add_argument("--jobs", type=_positive, default=1, metavar="N", help="cases at a time")
    run.add_argument("--scheduler", metavar="ADDRESS", help="run the cases on a Dask cluster")
    run.add_argument("--scene", action="store_true", help="also save each case as a Slicer scene")

    measure = command("measure", "analysing", "measure anew after files were edited", exam=False)
    measure.add_argument("folder", type=Path, metavar="DIR", help="a results folder, or one case in it")

    export = command("export", "delivering", "write a results folder as tables, reports or DICOM", exam=False)
    export.add_argument("folder", type=Path, metavar="DIR", help="a results folder")
    _add_out(export, "NEW", "a new folder")
    export.add_argument("--pdf", action="store_true", help="a page for each case, and a summary")
    export.add_argument("--dicom", action="store_true", help="SEG and SR files, which name the patient")

    compare = command("compare", "delivering", "measure the agreement with a reference", exam=False)
    compare.add_argument("folder", type=Path, metavar="DIR", help="a results folder")
    compare.add_argument("reference", type=Path, metavar="REFERENCE", help="another, or a table of manual readings")
    _add_out(compare, "NEW", "a new folder")
    compare.add_argument("--show", nargs="+", default=[], metavar="NAME", help="the measurements for the page")

    importer = command("import", "analysing", "turn an open data set into a results folder", exam=False)
    importer.set_defaults(command="import_set")
    importer.add_argument("kind", choices=("csxa",))
    importer.add_argument("folder", type=Path, metavar="DIR", help="the data set, unpacked")
    _add_out(importer, "DIR", "the results folder")
    importer.add_argument("--cases", type=Path, metavar="TABLE", help="each film's scale, age and so on")

    inspect = command("inspect", "inspecting", "say what the inputs hold", exam=False)
    inspect.add_argument("inputs", nargs="+", type=Path, metavar="INPUT")

    _add_out(command("sample", "sampling", "write a synthetic example"), "DIR", "where to put it")

    prepare = command("prepare", "learning", "turn labelled data into a pack to train on")
    prepare.add_argument("--data", type=Path, required=True, metavar="DIR", help="the labelled data")
    _add_out(prepare, "PACK", "the .npz file")
    prepare.add_argument("--no-pretrained", action="store_true", help="do not download the ImageNet encoder")

    prepare.add_argument("--leave-out-fold", type=int, metavar="N", help="for cross-validation, where data has folds")
    prepare.add_argument("--teacher", type=Path, metavar="FILE", help="a model that labels the data that has no labels")

    train = command("train", "learning", "train a model, or go on with an interrupted training")
    train.add_argument(
        "--data", type=Path, required=True, metavar="PACK", help="from `radseg prepare`, or a reviewed results folder"
    )
    _add_out(train, "FILE", "the .safetensors file")
    train.add_argument("--steps", type=_positive, metavar="N", help="default: the architecture's own")
    train.add_argument("--batch-size", type=_positive, metavar="N", help="default: the architecture's own")
    train.add_argument("--architecture", metavar="NAME", help="default: the exam's own, as wide as --from")
    train.add_argument(
        "--shrink", type=_positive, metavar="N", help="run a paper's network on an input N times smaller"
    )
    train.add_argument("--method", metavar="NAME", help="fit a classical method instead of a network")
    train.add_argument("--from", dest="start", metavar="MODEL", help="go on from a model file, or from 'bundled'")
    train.add_argument("--teacher", type=Path, metavar="FILE", help="a wider model to start from and to imitate")
    train.add_argument("--learning-rate", type=float, metavar="X", help="default: the architecture's own")
    train.add_argument("--seed", type=int, default=0, metavar="N")
    _add_device(train)

    evaluate = command("evaluate", "learning", "score a model on labelled data")
    evaluate.add_argument("--data", type=Path, required=True, metavar="DIR", help="the labelled data")
    evaluate.add_argument("--split", choices=("train", "validation", "test"), default="test")
    evaluate.add_argument("--only", action="append", metavar="GROUP", help="one group of trials")
    evaluate.add_argument("--out", type=Path, metavar="DIR", help="for each case's scores and overlay")
    evaluate.add_argument("--method", metavar="NAME", help="how to detect; the default is the network")
    _add_model(evaluate)
    _add_shapes(command("shapes", "shapes", "a collection of vertebral outlines", exam=False))
    return parser


def _add_shapes(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")

    def action(name: str, summary: str) -> argparse.ArgumentParser:
        one = actions.add_parser(name, help=summary, description=summary)
        one.add_argument("--collection", type=Path, required=True, metavar="FILE", help="the SQLite file")
        return one

    index = action("index", "outline films and add them")
    index.add_argument("inputs", nargs="+", type=Path, metavar="INPUT")
    index.add_argument("--fields", type=Path, metavar="TABLE", help="CSV or Excel, with a column 'case'")
    _add_model(index)
    action("fields", "add or update fields").add_argument("fields", type=Path, metavar="TABLE")
    search = action("search", "find the most alike vertebrae")
    query = search.add_mutually_exclusive_group(required=True)
    query.add_argument("--like", metavar="CASE:LEVEL")
    query.add_argument("--sketch", type=Path, metavar="FILE", help="an outline as JSON or XML")
    way = search.add_mutually_exclusive_group()
    way.add_argument("--part", metavar="CORNER", help="one corner only, such as anterior_inferior")
    way.add_argument(
        "--descriptor", metavar="NAME", help="points (the default), procrustes, hu, fourier, polygon or tokens"
    )
    search.add_argument("--where", action="append", default=[], metavar="FILTER", help='such as "age>=60 and sex=F"')
    search.add_argument("--top", type=_positive, default=10, metavar="N")
    search.add_argument("--region", choices=("cervical", "lumbar", "all"), help="default: the query's")
    search.add_argument("--own-subject", action="store_true", help="keep the query's own subject among the results")
    search.add_argument("--json", action="store_true")
    action("remove", "remove cases").add_argument("cases", nargs="+", metavar="CASE")
    _add_out(action("export", "write all outlines"), "FILE", ".json or .xml")
    action("import", "add or replace outlines").add_argument("file", type=Path, metavar="FILE", help=".json or .xml")
    train = action("train", "train a classifier on your own grades")
    train.add_argument("task", choices=("osteophyte", "narrowing"))
    train.add_argument(
        "--grades", type=Path, required=True, metavar="TABLE", help="with columns case, level and abnormal"
    )
    _add_out(train, "FILE", "the classifier, as JSON")
    classify = action("classify", "apply your classifier to every vertebra")
    classify.add_argument("--classifier", type=Path, required=True, metavar="FILE")
    _add_out(classify, "TABLE", "a CSV file")


def _add_out(parser: argparse.ArgumentParser, kind: str, what: str) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar=kind, help=what)


def _add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", type=Path, metavar="FILE", help="in place of the bundled model")
    _add_device(parser)


def _add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", choices=("auto", "cpu", "cuda", "mps"), default="auto")


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals and value):
        raise argparse.ArgumentTypeError(f"'{text}' is not of the form NAME=VALUE")
    return name.replace("-", "_").lower(), value


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1")
    return int(text)
