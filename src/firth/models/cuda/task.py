"""The word2vec task with its text and its tables on a GPU. A shard is one launch of the kernel."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from cuda.core import CUDAError, CUDAOutOfMemoryError
from numba import cuda
from numba.cuda.cudadrv.driver import CudaAPIError

from firth.analysis.encoded import EncodedCorpus
from firth.errors import FirthError, InputError
from firth.models.cuda.crowding import block_count, launch_tokens, rate_limits
from firth.models.cuda.device import checked_gpu
from firth.models.cuda.kernel import LOSS, PREDICTIONS, slide
from firth.models.cuda.layout import block_threads, shared_bytes
from firth.models.cuda.memory import DeviceNetwork, DeviceTable
from firth.models.sgd.driver import Shard
from firth.models.word2vec.task import SlidingModel, SlidingTask

_OUT_OF_MEMORY = 2


class GpuTask(SlidingTask):
    """The host's tables go to the GPU with the first shard, and come back at each pause."""

    def __init__(self, model: SlidingModel, corpus: EncodedCorpus) -> None:
        runs, counts = model._runs(corpus), corpus.vocabulary.counts
        super().__init__(model, corpus, runs, counts, threads=1)
        if model.architecture == "skipgram":
            self.limit_overlap()
        self._gpu, self._is_loaded, self._is_ahead = checked_gpu(model), False, False
        self._on_host = [table.ravel() for table in self.rows]
        dim, negatives = int(model.dim), int(model.negatives)
        # The simulator has no processors.
        blocks = block_count(getattr(self._gpu, "MULTIPROCESSOR_COUNT", 1), runs)
        self.shard_tokens = launch_tokens(blocks, runs, negatives)
        limits = rate_limits(model, blocks, runs, counts)
        if self._start:
            limits[0][self._start.is_frozen] = 0
        with self._using_gpu(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*Grid size")  # It is small on purpose.
            self._launch = slide[blocks, block_threads(dim), 0, shared_bytes(dim, runs.radius)]
            self._text = runs._replace(
                ids=cuda.to_device(runs.ids),
                bounds=cuda.to_device(runs.bounds),
                keep=cuda.to_device(runs.keep),
            )
            self._on_gpu = [cuda.device_array_like(values) for values in self._on_host]
            inputs, outputs = map(DeviceTable, self._on_gpu, map(cuda.to_device, limits))
            noise = cuda.to_device(self._losses[0].noise)
            originals = cuda.device_array(blocks * (2 * runs.radius + 1) * self.stride, np.float32)
            takes_mean = model.architecture == "cbow"
            self._network = DeviceNetwork(inputs, outputs, noise, negatives, takes_mean, originals)
            self._tally = cuda.device_array(3, np.float64)

    def train(self, shard: Shard, thread: int) -> tuple[float, int]:
        if shard.stop[0]:
            return 0.0, 0
        with self._using_gpu():
            if shard.last > shard.first:  # An empty one only compiles.
                if not self._is_loaded:
                    for on_host, on_gpu in zip(self._on_host, self._on_gpu, strict=True):
                        on_gpu.copy_to_device(on_host)
                self._is_loaded = self._is_ahead = True
            self._tally.copy_to_device(np.zeros(3))
            # The stop flag is in the host's memory, where the kernel cannot watch it.
            plain = self._slowed(shard)._replace(stop=False)  # type: ignore[arg-type]
            self._launch(plain, self._text, self._network, self._tally)
            tally = self._tally.copy_to_host()
        return float(tally[LOSS]), int(tally[PREDICTIONS])

    def synchronize(self) -> None:
        if self._is_ahead:
            with self._using_gpu():
                for on_host, on_gpu in zip(self._on_host, self._on_gpu, strict=True):
                    on_gpu.copy_to_host(on_host)
            self._is_ahead = False

    @contextmanager
    def _using_gpu(self) -> Iterator[None]:
        """Each thread has its own current GPU, and the driver trains on a thread of its own."""
        try:
            with self._gpu:
                yield
        except (CudaAPIError, CUDAError) as error:  # Numba copies, and cuda.core launches.
            code = getattr(error, "code", None)
            if not (isinstance(error, CUDAOutOfMemoryError) or code == _OUT_OF_MEMORY):
                raise FirthError(f"the GPU failed: {error}") from error
            text, tables = self._runs.ids.nbytes + self._runs.bounds.nbytes, self._on_host[0].nbytes
            raise InputError(
                f"the GPU's free memory cannot hold {text / 1e9:.1f} GB of text and "
                f"{2 * tables / 1e9:.1f} GB of vectors: lower dim, or use the device cpu"
            ) from None
