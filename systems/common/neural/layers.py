"""Faster forms of two of torch's layers."""

from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor, nn


class Dropout(nn.Dropout):
    """On a CPU it draws 16 bits for each value, which is several times faster than torch's."""

    def forward(self, vectors: Tensor) -> Tensor:
        if vectors.is_cuda or not self.training or not self.p:
            return super().forward(vectors)
        count = vectors.numel()
        bits = torch.empty((count + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[:count].view(vectors.shape)
        kept = draws >= int(self.p * 2**16) - 2**15
        return vectors * kept.view(torch.uint8).to(vectors.dtype).div_(1 - self.p)


class Lstm(nn.Module):
    """An LSTM without biases, as the n-gram paper's equations have it.

    Such an LSTM stays in its zero state while it reads zeros. So the backward one passes over the
    padding untouched, and batches need no packing, which would rule out the fused kernels.
    """

    def __init__(self, inputs: int, hidden: int, *, bidirectional: bool = True) -> None:
        super().__init__()
        self.size = 2 * hidden if bidirectional else hidden
        self.lstm = nn.LSTM(inputs, hidden, bias=False, bidirectional=bidirectional)

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        """`vectors` is (rows, length, size); `mask` is false over the padding, on the right."""
        vectors = (vectors * mask[:, :, None].to(vectors.dtype)).transpose(0, 1)
        # Autocast may give cuDNN float16, which needs loss scaling. Its float32 runs as TF32, which
        # will do for training, but would make a GPU's tags differ from a CPU's.
        precision: AbstractContextManager[object] = nullcontext()
        if vectors.is_cuda and not self.training:
            precision = torch.backends.cudnn.flags(enabled=True, allow_tf32=False)
        with torch.autocast("cuda", enabled=False), precision:
            states: Tensor = self.lstm(vectors.float() if vectors.is_cuda else vectors)[0]
        return states.transpose(0, 1)
