"""CT values as the networks take them."""

from torch import Tensor


def network_inputs(hounsfield: Tensor) -> Tensor:
    """Soft tissue is near 0, which is also what lies beyond the scan."""
    return hounsfield.clamp(-1000, 3000) / 1000
