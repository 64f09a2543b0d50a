"""The one training loop: seeded, resumable, on any device."""

import copy
import json
import math
import time
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import nn
from tqdm import tqdm

from radseg.errors import RadSegError
from radseg.files import replacing
from radseg.inference.device import channels_last, has_fast_bfloat16, place
from radseg.inference.integers import Ranges, measure_ranges
from radseg.inference.model import load_model
from radseg.inference.weights import load_network, save_model
from radseg.networks.blocks import start_from
from radseg.networks.catalogue import build_network
from radseg.networks.pyramid import Pyramid
from radseg.training.losses import imitation_loss
from radseg.training.pack import Pack
from radseg.training.recipe import Recipe

_WARM_UP = 0.05
_AVERAGED_SHARE = 0.1  # The saved weights average about this last share of the steps.


def can_teach(teacher: Mapping[str, Any], pupil: Mapping[str, Any]) -> bool:
    """By their designs."""
    if {teacher["architecture"], pupil["architecture"]} != {"pyramid"}:
        return False
    wide, slim = (build_network(design).parameters() for design in (teacher, pupil))
    return all(one.numel() >= other.numel() for one, other in zip(wide, slim, strict=True))


class Training:
    """One run. Each step is seeded by its number, so a resumed run equals an unbroken one."""

    def __init__(
        self,
        recipe: Recipe,
        pack: Pack,
        device: torch.device,
        seed: int = 0,
        start: Path | None = None,
        teacher: Path | None = None,
    ) -> None:
        """A `teacher` is a wider network of the same kind, whose maps are learnt beside the labels."""
        self._recipe, self._exam, self._device, self._seed = (recipe, recipe.model or pack.exam, device, seed)
        torch.manual_seed(seed)
        network = build_network(recipe.design)
        if known := start or teacher:
            start_from(network, load_network(known, self._exam)[0].state_dict())
        elif pack.encoder and isinstance(network, Pyramid):
            network.load_resnet({name: torch.from_numpy(w) for name, w in pack.encoder.items()})
        self._network = place(network, device)
        self._teacher = teacher and load_model(self._exam, {"model": teacher, "device": device.type})
        self._average = copy.deepcopy(self._network)
        self._precision = torch.autocast(device.type, torch.bfloat16) if has_fast_bfloat16(device) else nullcontext()
        self._optimiser = torch.optim.AdamW(
            network.parameters(), weight_decay=recipe.weight_decay, fused=device.type == "cuda"
        )
        self._averaged = [
            [t.detach() for t in (*one.parameters(), *one.buffers()) if t.is_floating_point()]
            for one in (self._average, self._network)
        ]
        self._next_batch = recipe.batches(pack, device)
        self._identity = json.dumps(
            [pack.exam, len(pack.examples), recipe.design, recipe.steps, recipe.batch_size, seed]
        )
        self.step = 0

    def run(self, model_file: Path, checkpoint_seconds: float = 60) -> None:
        """Train to the end, going on from the checkpoint beside `model_file` if there is one."""
        checkpoint = model_file.with_suffix(".checkpoint")
        if checkpoint.exists():
            self.restore(checkpoint)
        saved_at = time.monotonic()
        with tqdm(total=self._recipe.steps, initial=self.step, unit="step", mininterval=5) as bar:
            while self.step < self._recipe.steps:
                loss = self.advance()
                if self.step % 50 == 0:
                    bar.set_postfix(loss=f"{loss.item():.4f}", refresh=False)
                bar.update()
                if time.monotonic() - saved_at > checkpoint_seconds:
                    self.store(checkpoint)
                    saved_at = time.monotonic()
        save_model(model_file, self._average, self._exam, self._recipe.design, **self._for_integers())
        checkpoint.unlink(missing_ok=True)

    def advance(self) -> torch.Tensor:
        torch.manual_seed(self._seed * 1_000_003 + self.step)
        done = (self.step + 0.5) / self._recipe.steps
        share = min(done / _WARM_UP, (1 + math.cos(math.pi * done)) / 2)
        self._optimiser.param_groups[0]["lr"] = self._recipe.learning_rate * share
        loss = self._learn_from_a_batch()
        self.step += 1
        average, current = self._averaged
        torch._foreach_lerp_(average, current, min(1.0, 1 / (_AVERAGED_SHARE * self.step)))
        return loss

    def store(self, checkpoint: Path) -> None:
        groups = {
            "network": self._network.state_dict(),
            "average": self._average.state_dict(),
            **self._optimiser.state_dict()["state"],
        }
        tensors = {
            f"{group}/{name}": value.cpu().contiguous()
            for group, members in groups.items()
            for name, value in members.items()
        }
        with replacing(checkpoint) as draft:
            save_file(tensors, draft, {"step": str(self.step), "run": self._identity})

    def restore(self, checkpoint: Path) -> None:
        groups: dict[str, dict[str, torch.Tensor]] = {}
        with safe_open(checkpoint, "pt") as file:
            about = file.metadata()
            for key in file.keys():  # noqa: SIM118
                group, name = key.split("/")
                groups.setdefault(group, {})[name] = file.get_tensor(key)
        if about["run"] != self._identity:
            raise RadSegError(
                f"{checkpoint} is from a run with other settings. Repeat those settings, or delete it to start afresh."
            )
        self._network.load_state_dict(groups.pop("network"))
        self._average.load_state_dict(groups.pop("average"))
        parameters = list(self._network.parameters())
        for number, state in groups.items():
            parameter = parameters[int(number)]
            self._optimiser.state[parameter] = {
                # The fused optimiser needs its moments laid out like the parameter.
                name: torch.empty_like(parameter).copy_(v) if v.ndim else v.to(self._device)
                for name, v in state.items()
            }
        self.step = int(about["step"])

    def _for_integers(self) -> dict[str, Ranges]:
        if not isinstance(self._average, Pyramid):
            return {}
        torch.manual_seed(self._seed)
        batches = (self._next_batch(8)["inputs"] for _ in range(min(9, self._recipe.steps)))
        return {"ranges": measure_ranges(self._average, batches)}

    def _learn_from_a_batch(self) -> torch.Tensor:
        batch = self._next_batch(self._recipe.batch_size)
        with self._precision:
            outputs = self._network(channels_last(batch["inputs"]))
        loss = self._recipe.loss(outputs.float(), batch)
        if self._teacher:
            with torch.no_grad():
                taught = self._teacher(batch["inputs"])
            loss = loss + imitation_loss(outputs.float(), taught)
        self._optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self._network.parameters(), 2.0)
        self._optimiser.step()
        return loss.detach()
