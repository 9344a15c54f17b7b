"""Chooses the device, and sets torch up for it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from harness import Context, HarnessError


def choose_device(context: Context) -> torch.device:
    """The device that was asked for, else a CUDA GPU that works, else the CPU.

    It goes into the run's record.
    """
    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    gpus = [f"cuda:{index}" for index in range(count)]
    name = context.device or ("cuda" if gpus else "cpu")
    device = "cuda:0" if name == "cuda" else name
    if device.startswith("mps"):
        raise HarnessError("The reference systems do not support Apple's mps. Give --device cpu.")
    if device not in ("cpu", *gpus):
        raise HarnessError(
            f"The device {name!r} was asked for, but torch {torch.__version__} finds only "
            f"{', '.join(['cpu', *gpus])}. Leave --device out, or give one of those."
        )
    if device != "cpu" and (fault := _try_gpu(device)):
        if context.device:
            raise HarnessError(f"{fault} Install a torch that supports it, or give --device cpu.")
        context.say(f"{fault} The CPU is used instead.")
        device = "cpu"
    context.facts["device"] = device
    if device != "cpu":
        context.facts["gpu"] = torch.cuda.get_device_name(device)
    return torch.device(device)


def _try_gpu(device: str) -> str | None:
    """Says why a GPU cannot compute, if it cannot: torch also lists those it has no kernels for."""
    try:
        ones = torch.ones(2, 2, device=device)
        (ones @ ones).sum().item()
    except RuntimeError as error:
        reason = str(error).strip().partition("\n")[0]
        return f"torch {torch.__version__} cannot compute on {device} ({reason})."
    return None


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16. Emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported()


def mixed_precision(device: torch.device, *, enabled: bool = True) -> torch.autocast:
    """Products in bfloat16, where the hardware has it."""
    # A CUDA graph would go on reading the cached copy of a weight.
    return torch.autocast(
        device.type, torch.bfloat16, enabled=enabled and has_bfloat16(device), cache_enabled=False
    )


def keep_few_kernels() -> None:
    """For a model whose batches hardly repeat a shape. Call it before the first product.

    A CPU compiles its bfloat16 products for each shape, and by default keeps a thousand of them,
    which come to hold gigabytes. The libraries read these variables once in a process.
    """
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "64")


@contextmanager
def computing(context: Context, device: torch.device) -> Iterator[None]:
    """Seeds torch and limits its threads; the caller's generators and threads are put back.

    Build, train and predict inside it. Denormal numbers, which a confident model is full of and
    which slow a CPU down, count as zero meanwhile.
    """
    threads = torch.get_num_threads()
    gpu = device.index if device.type == "cuda" else -1
    torch.set_num_threads(context.threads)
    torch.set_flush_denormal(True)
    try:
        with torch.cuda.device(gpu), torch.random.fork_rng([gpu] if gpu >= 0 else []):
            torch.manual_seed(context.seed)
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)
