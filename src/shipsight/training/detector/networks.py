"""The two networks. Plain 3 x 3 convolutions and ReLUs in multiples of 16 channels are what a CPU runs fastest."""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional


def conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, relu: bool = True) -> nn.Sequential:
    padding = (kernel - stride + 1) // 2
    layers = [nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False), nn.BatchNorm2d(outputs, momentum=0.03)]
    return nn.Sequential(*layers, *[nn.ReLU(inplace=True)] * relu)


class Residual(nn.Module):
    def __init__(self, channels: int, depth: int = 2) -> None:
        super().__init__()
        self.body = nn.Sequential(*(conv(channels, channels, relu=layer < depth - 1) for layer in range(depth)))

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(x + self.body(x))


def planes(pixels: Tensor) -> Tensor:
    """(B, H, W, C) uint8 to (B, C, H, W) float. The first batch norm absorbs the scale."""
    return pixels.permute(0, 3, 1, 2).float()


class Dense(nn.Module):
    """Proposes ships of up to `MAX_LENGTH`, at about 1,500 multiply-adds a pixel."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = conv(3, 16, 6, 4)
        self.down8 = nn.Sequential(conv(16, 16), conv(16, 32, stride=2), Residual(32, 1))
        self.down16 = nn.Sequential(conv(32, 64, stride=2), Residual(64))
        self.down32 = nn.Sequential(conv(64, 96, stride=2), Residual(96), conv(96, 64, 1))
        self.up16 = nn.Sequential(Residual(64, 1), conv(64, 32, 1))
        self.up8 = nn.Sequential(conv(32, 48), conv(48, 48, 1))
        self.head = nn.Conv2d(48, 24, 1)
        nn.init.normal_(self.head.weight, std=0.01)
        self.head.bias = nn.Parameter(torch.tensor([-5.0] * 4 + [0.0] * 20))

    def forward(self, pixels: Tensor) -> Tensor:
        at8 = self.down8(self.stem(planes(pixels)))  # (B, 32, H/8, W/8)
        at16 = self.down16(at8)  # (B, 64, H/16, W/16)
        at16 = self.up16(at16 + functional.interpolate(self.down32(at16), scale_factor=2.0))
        return self.head(self.up8(at8 + functional.interpolate(at16, scale_factor=2.0)))  # (B, 24, H/8, W/8)

    def for_grey(self) -> "Dense":
        """A copy that gives, from one band, what this gives from three equal ones."""
        grey = copy.deepcopy(self)
        first = grey.stem[0]
        assert isinstance(first, nn.Conv2d)
        first.weight = nn.Parameter(first.weight.sum(dim=1, keepdim=True))
        return grey


class Refiner(nn.Module):
    """Judges and corrects one proposal from a close view of the hull and a wide view of its surroundings."""

    def __init__(self) -> None:
        super().__init__()
        self.hull = nn.Sequential(
            conv(3, 32, 4, 2),  # (B, 32, 16, 32)
            conv(32, 48, stride=2),
            Residual(48),
            conv(48, 96, stride=2),
            Residual(96),
            conv(96, 128, stride=2),  # (B, 128, 2, 4)
            nn.Flatten(),
        )
        self.context = nn.Sequential(
            conv(3, 32, 4, 4),  # (B, 32, 16, 16)
            conv(32, 48, stride=2),
            Residual(48, 1),
            conv(48, 64, stride=2),
            Residual(64, 1),
            conv(64, 96, stride=2),  # (B, 96, 2, 2)
            nn.Flatten(),
        )
        self.mix = nn.Sequential(nn.Linear(1024 + 384 + 2, 256, bias=False), nn.BatchNorm1d(256), nn.ReLU())
        self.head = nn.Linear(256, 10)
        nn.init.normal_(self.head.weight, std=0.01)

    def forward(self, hull: Tensor, context: Tensor, size: Tensor) -> Tensor:
        features = [self.hull(planes(hull)), self.context(planes(context)), 2 * torch.log(size / 16)]
        return self.head(self.mix(torch.cat(features, dim=1)))  # (B, 10)


def new_networks() -> nn.ModuleDict:
    return nn.ModuleDict({"dense": Dense(), "refiner": Refiner()})
