"""From a `cluster` setting to a connected `Cluster`, and Dask's failures as firth's errors."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from typing import Any

from firth.distributed.cluster import Cluster
from firth.distributed.local import local_cluster
from firth.errors import FirthError, InputError, import_extra

CONNECT_SECONDS = 15


def check_setting(setting: Any) -> None:
    distributed = import_extra("distributed", "cluster")
    is_named = isinstance(setting, str) and (setting == "local" or ":" in setting)
    if not (is_named or isinstance(setting, distributed.Client | distributed.deploy.Cluster)):
        raise InputError(
            "cluster must be 'local', a scheduler's address such as tcp://head:8786, "
            f"or a Dask client, not {setting!r:.60}"
        )


@contextmanager
def open_cluster(setting: Any, threads: int) -> Iterator[Cluster]:
    """Yield the cluster that a setting names. The workers of `local` share the `threads`."""
    check_setting(setting)
    import distributed

    with ExitStack() as stack:
        if isinstance(setting, distributed.Client):
            cluster = Cluster(setting)
        elif setting == "local":
            cluster = Cluster(*stack.enter_context(local_cluster(threads)))
        else:
            cluster = Cluster(stack.enter_context(_client_of(setting)))
        try:
            cluster.check_versions()
            yield cluster
        except distributed.KilledWorker as error:
            raise FirthError(
                f"{error.allowed_failures + 1} workers died on the same task; "
                "they may need more memory, and their logs will tell"
            ) from error
        except (CancelledError, distributed.comm.CommClosedError) as error:
            raise FirthError("the scheduler has gone, or has cancelled the work") from error


def _client_of(address: Any) -> Any:
    from distributed import Client

    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        reason = " ".join(str(error.__cause__ or error).split()).rpartition(">: ")[2]
        raise InputError(f"cannot reach a Dask scheduler at {address}: {reason}") from None
