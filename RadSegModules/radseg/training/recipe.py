"""What an exam tells the training loop."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from radseg.training.pack import Pack

Batch = dict[str, Tensor]


@dataclass(frozen=True)
class Recipe:
    design: Mapping[str, Any]
    # Gives a function from a batch size to a batch, whose "inputs" go into the network.
    # It takes all its randomness from torch, so that the loop can seed it.
    batches: Callable[[Pack, torch.device], Callable[[int], Batch]]
    loss: Callable[[Tensor, Batch], Tensor]
    steps: int
    batch_size: int
    learning_rate: float = 2e-3
    weight_decay: float = 0.05
    model: str | None = None  # What the model is for, if not for the exam itself.
