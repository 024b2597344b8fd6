"""Linear layers laid out once for oneDNN, which otherwise reorders a bfloat16 weight at every call."""

import torch
from torch import Tensor, nn

USUAL_ROWS = 32


class Packed(nn.Module):
    """The two operators are those that torch's own compiler uses for frozen weights."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self._weight, self._bias = torch.ops.mkldnn._reorder_linear_weight(layer.weight, USUAL_ROWS), layer.bias

    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(x, self._weight, self._bias, "none", [], "")


def pack_layers(model: nn.Module) -> None:
    for name, layer in [*model.named_modules()]:
        if isinstance(layer, nn.Linear) and layer.weight.is_cpu and layer.weight.dtype == torch.bfloat16:
            model.set_submodule(name, Packed(layer))
