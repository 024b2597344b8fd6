"""A small U-Net that knows where in its view each pixel is, since the box always lies in the middle."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from shipsight.detection.outlines import SIDE
from shipsight.training.detector.networks import Residual, conv, planes


class MaskNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = conv(3, 16, 4, 2)
        self.places = nn.Parameter(torch.zeros(1, 16, SIDE // 2, SIDE // 2))
        self.down4 = nn.Sequential(conv(16, 32, stride=2), Residual(32, 1))
        self.down8 = nn.Sequential(conv(32, 64, stride=2), Residual(64), Residual(64, 1), conv(64, 32, 1))
        self.up4 = nn.Sequential(Residual(32, 1), conv(32, 16, 1))
        self.up2 = nn.Sequential(conv(16, 16), nn.Conv2d(16, 4, 3, padding=1), nn.PixelShuffle(2))

    def forward(self, pixels: Tensor) -> Tensor:
        at2 = self.stem(planes(pixels)) + self.places  # (B, 16, 24, 24)
        at4 = self.down4(at2)  # (B, 32, 12, 12)
        at4 = self.up4(at4 + functional.interpolate(self.down8(at4), scale_factor=2.0))
        return self.up2(at2 + functional.interpolate(at4, scale_factor=2.0))  # (B, 1, 48, 48)
