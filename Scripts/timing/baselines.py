"""What users would run instead. Both are untrained, which does not change their time."""

import json
import math
import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from nnunetv2.experiment_planning.experiment_planners.default_experiment_planner import ExperimentPlanner
from nnunetv2.inference.predict_from_raw_data import nnUNetPredictor
from nnunetv2.inference.sliding_window_prediction import compute_steps_for_sliding_window
from nnunetv2.utilities.get_network_from_plans import get_network_from_plans
from nnunetv2.utilities.plans_handling.plans_handler import PlansManager

import radseg
from radseg.core.exam import Exam
from radseg.imaging.grid import spacing_of
from radseg.imaging.image import Image
from radseg.inference.model import load_model
from radseg.inference.weights import save_model
from radseg.networks.catalogue import build_network
from timing.clock import seconds

_PAPERS = {"median-nerve": "unet", "xray-taod": "attention-unet", "temporal-bone": "dsd-net"}
_DATASET = {"channel_names": {"0": "image"}, "labels": {"background": 0, "one": 1}, "dataset": {}}
_MOST_WINDOWS_IN_3D = 2
_STACKED = 999.0  # nnU-Net's spacing between pictures that are no volume.


def nnunet_seconds(exam: Exam, image: Image, device: torch.device, folder: Path) -> float:
    """From pixels in memory to one mask, with its own plan and predictor, one fold and no mirroring.

    A volume of many windows would take up to an hour, so one window is timed and multiplied by their number.
    """
    pixels, spacing = image.planes, spacing_of(image.index_to_lps)[::-1].tolist()
    spacing[0] = _STACKED if exam.flat else spacing[0]
    predictor = _predictor(pixels.shape[exam.flat :], spacing[exam.flat :], device, folder)
    window, count = predictor.configuration_manager.patch_size, 1
    if not exam.flat:
        steps = compute_steps_for_sliding_window(np.maximum(pixels.shape, window), window, predictor.tile_step_size)
        if math.prod(map(len, steps)) > _MOST_WINDOWS_IN_3D:
            pixels, count = pixels[tuple(map(slice, window))], math.prod(map(len, steps))
    nothing_to_crop = pixels[None].astype(np.float32) - pixels.min() + 1
    return count * seconds(partial(predictor.predict_single_npy_array, nothing_to_crop, {"spacing": spacing}))


def _predictor(shape: tuple[int, ...], spacing: list[float], device: torch.device, folder: Path) -> Any:
    """As planned for a data set of 100 such images."""
    (data := folder / "Dataset001_Timing").mkdir(exist_ok=True)
    (data / "dataset.json").write_text(json.dumps(_DATASET))
    (data / "dataset_fingerprint.json").write_text(json.dumps({"median_relative_size_after_cropping": 1}))
    os.environ.update(nnUNet_raw=str(folder), nnUNet_preprocessed=str(folder))
    plan = ExperimentPlanner(data.name).get_plans_for_configuration(spacing, shape, "", 100 * math.prod(shape), {})
    plans = PlansManager(
        {
            "configurations": {"planned": plan},
            "foreground_intensity_properties_per_channel": {"0": {}},
            **dict.fromkeys(("transpose_forward", "transpose_backward"), (0, 1, 2)),
        }
    )
    design = plan["architecture"]
    network = get_network_from_plans(
        design["network_class_name"], design["arch_kwargs"], design["_kw_requires_import"], 1, 2, True, False
    )
    predictor = nnUNetPredictor(use_mirroring=False, device=device, allow_tqdm=False)
    configuration = plans.get_configuration("planned")
    predictor.manual_initialization(network, plans, configuration, [network.state_dict()], _DATASET, "", None)
    return predictor


def papers_seconds(
    exam: Exam, path: Path, hints: Mapping[str, Any], rest: float, sizes: list[torch.Size], folder: Path
) -> float:
    """The film's U-Net has a pipeline of its own. The others get the views that our network got, plus our `rest`."""
    if exam.name not in _PAPERS:
        return math.nan
    design = exam.part("recipe").RECIPES[_PAPERS[exam.name]].design
    save_model(file := folder / "paper.safetensors", build_network(design), exam.name, design)
    if exam.name == "xray-taod":
        return seconds(lambda: radseg.analyze(path, exam.name, **hints, model=file).status)
    model = load_model(exam.name, {**hints, "model": file})
    with torch.inference_mode():
        each = {size: seconds(partial(model.unconverted, model.tensor(np.zeros(size)))) for size in set(sizes)}
    return rest + sum(each[size] for size in sizes)
