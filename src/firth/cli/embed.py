"""`firth embed`."""

import sys

from firth.cli.corpus_options import RawOptions
from firth.cli.options import Output, Source, Threads
from firth.errors import InputError
from firth.io.kinds import check_output


def embed(
    model: str,
    *corpus: Source,
    output: Output,
    threads: Threads = None,
    reading: RawOptions = RawOptions(),
) -> None:
    """Write a vector for each document.

    Parameters
    ----------
    model
        A distilled model or a sentence transformer, as a folder or by its name on the hub; a saved
        sentence encoder; or word vectors, which are composed by SIF.
    output
        A `.npy` file with a float32 row for each document, or a `.parquet` or `.jsonl` file of
        the documents with a column `vector`.
    """
    from firth.corpus.results import result_format
    from firth.vectors.embedding import write_embeddings
    from firth.vectors.encoders import as_encoder

    if not output.lower().endswith(".npy") and result_format(output) not in ("parquet", "jsonl"):
        raise InputError(f"cannot write {output}: name a .npy, .parquet or .jsonl file")
    documents = reading.open(list(corpus))
    check_output(output, [model, *documents.locations])
    count = write_embeddings(as_encoder(model), documents, output, threads, progress=True)
    print(f"Saved {output}, with {count:,} vectors.", file=sys.stderr)
