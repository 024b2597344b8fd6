"""Loss terms that both networks use."""

import torch
from torch import Tensor

BOX_WEIGHTS = (1.0, 1.0, 0.5, 0.1)  # by `Trust`


def gaussian_distance(found: Tensor, truth: Tensor) -> Tensor:
    """The Hellinger distance between (N, 5) OBBs taken as Gaussians: 1 - ProbIoU (Llerena et al. 2021)."""

    def covariance(obb: Tensor) -> Tensor:
        along, across, cos, sin = obb[:, 2] ** 2 / 12, obb[:, 3] ** 2 / 12, obb[:, 4].cos(), obb[:, 4].sin()
        return torch.stack(
            [along * cos**2 + across * sin**2, along * sin**2 + across * cos**2, (along - across) * cos * sin]
        )

    xx, yy, xy = (covariance(found) + covariance(truth)) / 2
    dx, dy = (found[:, :2] - truth[:, :2]).T
    determinant = (xx * yy - xy**2).clamp(min=1e-6)
    offset = (yy * dx**2 + xx * dy**2 - 2 * xy * dx * dy) / determinant / 8
    shape = torch.log(144 * determinant / (found[:, 2:4].prod(dim=1) * truth[:, 2:4].prod(dim=1))) / 2
    bhattacharyya = (offset + shape).clamp(min=0)
    return torch.sqrt(1 - torch.exp(-bhattacharyya) + 1e-4) + 0.1 * torch.log1p(bhattacharyya)
