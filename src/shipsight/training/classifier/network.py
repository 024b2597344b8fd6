"""EfficientNet-B0 (Tan and Le 2019) with a head that keeps its evidence as maps. The layer names are timm's."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

STAGES = [  # expansion, width, blocks, stride, kernel
    (1, 16, 1, 1, 3),
    (6, 24, 2, 2, 3),
    (6, 40, 2, 2, 5),
    (6, 80, 3, 2, 3),
    (6, 112, 3, 1, 5),
    (6, 192, 4, 2, 5),
    (6, 320, 1, 1, 3),
]
FROZEN_STAGES = 2  # edges and colours need no tuning, and these stages are half the cost of a step
FINE_STAGE = 5  # the stages that end at stride 16
COARSE, FINE = 1280, 256
MEAN, SPREAD = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)
SKIP_RATE, DROP_RATE = 0.1, 0.2


def _conv(inputs: int, outputs: int, kernel: int = 1, stride: int = 1, groups: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)


class Excite(nn.Module):
    def __init__(self, width: int, narrow: int) -> None:
        super().__init__()
        self.conv_reduce, self.conv_expand = nn.Conv2d(width, narrow, 1), nn.Conv2d(narrow, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        return x * self.conv_expand(F.silu(self.conv_reduce(x.mean((2, 3), keepdim=True)))).sigmoid()


class Separable(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv_dw, self.bn1 = _conv(inputs, inputs, 3, groups=inputs), nn.BatchNorm2d(inputs)
        self.se = Excite(inputs, inputs // 4)
        self.conv_pw, self.bn2 = _conv(inputs, outputs), nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        return self.bn2(self.conv_pw(self.se(F.silu(self.bn1(self.conv_dw(x))))))


class Inverted(nn.Module):
    def __init__(self, inputs: int, outputs: int, expansion: int, kernel: int, stride: int) -> None:
        super().__init__()
        wide = inputs * expansion
        self.conv_pw, self.bn1 = _conv(inputs, wide), nn.BatchNorm2d(wide)
        self.conv_dw, self.bn2 = _conv(wide, wide, kernel, stride, wide), nn.BatchNorm2d(wide)
        self.se = Excite(wide, inputs // 4)
        self.conv_pwl, self.bn3 = _conv(wide, outputs), nn.BatchNorm2d(outputs)
        self.residual = inputs == outputs and stride == 1

    def forward(self, x: Tensor) -> Tensor:
        y = F.silu(self.bn2(self.conv_dw(F.silu(self.bn1(self.conv_pw(x))))))
        y = self.bn3(self.conv_pwl(self.se(y)))
        if self.residual and self.training:
            y = y * F.dropout(y.new_ones(len(y), 1, 1, 1), SKIP_RATE)
        return x + y if self.residual else y


class TypeNetwork(nn.Module):
    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.conv_stem, self.bn1 = _conv(3, 32, 3, 2), nn.BatchNorm2d(32)
        self.blocks = nn.Sequential(nn.Sequential(Separable(32, STAGES[0][1])))
        for (_, inputs, *_), (expansion, width, count, stride, kernel) in pairwise(STAGES):
            rest = (Inverted(width, width, expansion, kernel, 1) for _ in range(count - 1))
            self.blocks.append(nn.Sequential(Inverted(inputs, width, expansion, kernel, stride), *rest))
        self.conv_head, self.bn2 = _conv(STAGES[-1][1], COARSE), nn.BatchNorm2d(COARSE)
        self.fine = nn.Sequential(_conv(STAGES[FINE_STAGE - 1][1], FINE), nn.BatchNorm2d(FINE), nn.SiLU())
        self.head = nn.Linear(COARSE + FINE, outputs)
        for module in self._frozen():
            module.requires_grad_(False)

    def _frozen(self) -> list[nn.Module]:
        return [self.conv_stem, self.bn1, self.blocks[:FROZEN_STAGES]]

    def train(self, mode: bool = True) -> "TypeNetwork":
        super().train(mode)
        for module in self._frozen():
            module.eval()
        return self

    def features(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        mean, spread = torch.tensor([MEAN, SPREAD], device=pixels.device)[..., None, None]
        x = F.silu(self.bn1(self.conv_stem((pixels.permute(0, 3, 1, 2).float() - mean) / spread)))
        for number, stage in enumerate(self.blocks, 1):
            x = stage(x)
            if number == FINE_STAGE:
                fine = self.fine(x)  # (N, 256, 6, 16)
        return F.silu(self.bn2(self.conv_head(x))), fine  # (N, 1280, 3, 8)

    def summary(self, pixels: Tensor) -> Tensor:
        """(N, 1536) mean features. `head` turns them into the logits of the views and the types."""
        return torch.cat([maps.mean((2, 3)) for maps in self.features(pixels)], 1)

    def forward(self, pixels: Tensor) -> Tensor:
        coarse, fine = (F.dropout2d(maps, DROP_RATE, self.training) for maps in self.features(pixels))
        weight = self.head.weight[..., None, None]
        maps = F.interpolate(F.conv2d(coarse, weight[:, :COARSE], self.head.bias), scale_factor=2.0, mode="bilinear")
        return maps + F.conv2d(fine, weight[:, COARSE:])  # (N, outputs, 6, 16)
