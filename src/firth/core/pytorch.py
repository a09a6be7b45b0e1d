"""Running PyTorch, which is an extra, without changing its global state."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from firth.core.workers import thread_count
from firth.errors import InputError, import_extra


def import_torch() -> Any:
    return import_extra("torch", "neural")


def checked_device(name: str) -> Any:
    try:
        return import_torch().zeros(0, device=name).device
    except (AssertionError, RuntimeError, TypeError) as error:  # A build without CUDA asserts.
        reason = str(error).partition("\n")[0]
        raise InputError(f"PyTorch cannot use the device {name!r}: {reason}") from None


@contextmanager
def torch_session(threads: int | None, seed: int = 0) -> Iterator[Any]:
    """Yield the module with this seed and these threads, and then restore the caller's."""
    torch = import_torch()
    before = torch.get_num_threads()
    torch.set_num_threads(thread_count(threads))
    try:
        with torch.random.fork_rng(range(torch.cuda.device_count())):
            torch.manual_seed(seed)
            yield torch
    finally:
        torch.set_num_threads(before)


def quickest_precision(device: Any) -> Any:
    """bfloat16 where the hardware multiplies it, since emulating it is slower than float32."""
    torch = import_torch()
    if device.type == "cuda":
        has_it = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        capabilities: Any = getattr(torch.cpu, "get_capabilities", dict)
        features = capabilities() if device.type == "cpu" else {}
        has_it = features.get("avx512_bf16") or features.get("amx_bf16")
    return torch.bfloat16 if has_it else torch.float32
