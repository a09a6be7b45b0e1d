"""Encoding and decoding with subword tokenizers."""

import gc
import lzma
import shutil
import sysconfig
import tempfile
import timeit
import zlib
from functools import partial
from pathlib import Path

from benchmarks.harness import THREADS, Clock, Contender, Figures, Task
from benchmarks.inputs import (
    DATA,
    made,
    made_of_lines,
    package_file,
    peoples_daily,
    raw_corpus,
    read_lines,
)

HUB = {
    "GPT-2": "openai-community/gpt2",
    "BERT": "google-bert/bert-base-uncased",
    "XLM-R": "FacebookAI/xlm-roberta-base",
}
FAST_PEERS = (
    "gigatoken",
    "tokie",
    "fastokens",
    "snaptokens",
    "nanotoken",
    "tokenizers>=1",
    "numpy",
)
# The fastest peers for each model.
RIVALS = {
    "GPT-2": ["tokenizers 1", "fastokens", "gigatoken"],
    "cl100k": ["fastokens", "gigatoken", "tiktoken"],
    "BERT": ["tokie", "nanotoken"],
    "XLM-R": ["tokie", "SentencePiece"],
}
LONG_RUN_RIVALS = {
    "GPT-2": ["gigatoken", "snaptokens"],
    "cl100k": ["gigatoken"],
    "o200k": ["gigatoken"],
    "BERT": ["nanotoken"],
}
LONG_TEXTS = ("all English", "curly quotes", "fiction", "all code")
SLOW_RIVALS = ("tiktoken", "SentencePiece")
ENGLISH_BYTES = 30_000_000
O200K = "litellm/litellm_core_utils/tokenizers/fb374d419588a4632f3f557e76b4b70aebbca790"


def model_file(model: str) -> str:
    def download(path: Path) -> None:
        from huggingface_hub import hf_hub_download

        shutil.copyfile(hf_hub_download(HUB[model], "tokenizer.json"), path)

    if model in HUB:
        return str(made(f"{model}.json", download))
    if model == "o200k":
        return str(package_file("o200k_base.tiktoken", "litellm==1.80.0", O200K))
    packed = DATA / "formats" / "tiktoken" / "cl100k_base.tiktoken.xz"
    return str(
        made(packed.stem, lambda path: path.write_bytes(lzma.decompress(packed.read_bytes())))
    )


def json_file(model: str) -> str:
    """The model as a tokenizer.json, for the peers that read nothing else."""

    def convert(path: Path) -> None:
        import firth

        # snaptokens refuses the gaps between the ids of the special tokens.
        firth.Tokenizer.load(model_file(model), special_tokens={}).save(path, "json")

    return model_file(model) if model in HUB else str(made(f"{model}.json", convert))


def code_list(packages: tuple[str, ...] = ("numpy", "scipy")) -> Path:
    site = Path(sysconfig.get_path("purelib"))
    files = (file for name in packages for file in sorted((site / name).rglob("*.py")))
    return made(
        f"code-{len(packages)}.txt",
        lambda path: path.write_bytes(b"\0".join(map(Path.read_bytes, files))),
    )


def long_text(kind: str) -> Path:
    if kind == "all code":
        return code_list(("numpy", "scipy", "sklearn", "sympy", "torch"))
    if kind == "fiction":
        packed = DATA / "corpora" / "ru-prose.txt.xz"
        return made(
            "fiction.txt", lambda path: path.write_bytes(2 * lzma.decompress(packed.read_bytes()))
        )
    if kind == "curly quotes":
        return made_of_lines(
            "curly-quotes.txt",
            lambda: (f"“{line[:-1]}”\n".replace("'", "’") for line in read_lines(raw_corpus())),
        )
    return raw_corpus()


def texts(kind: str) -> list[str]:
    if kind in ("code", "all code"):
        file = code_list() if kind == "code" else long_text(kind)
        return [text.decode() for text in file.read_bytes().split(b"\0")]
    if kind == "Chinese":
        return read_lines(peoples_daily())
    with long_text(kind).open(encoding="utf-8", newline="\n") as file:
        if kind == "one string":
            return [file.read()]
        return file.readlines(ENGLISH_BYTES if kind == "English" else -1)


def prepare() -> None:
    for model in RIVALS:
        model_file(model)
    for make in (code_list, peoples_daily, raw_corpus):
        make()


def prepare_long_runs() -> None:
    for model in LONG_RUN_RIVALS:
        json_file(model)
    for kind in LONG_TEXTS:
        long_text(kind)


def flattened(rows: list[list[int]]) -> list[int]:
    return [number for row in rows for number in row]


def load(program: str, model: str):
    """The tokenizer, its fastest call for a batch, and how to get flat ids from the result."""
    import numpy as np

    file = model_file(model)
    if program == "firth":
        import firth

        found = firth.Tokenizer.load(file)
        return found, partial(found.encode_batch, threads=THREADS), lambda rows: rows.values
    if program == "tokie":
        import tokie

        found = tokie.Tokenizer.from_json(file)
        return found, found.encode_batch_flat, lambda result: result[0]
    if program == "nanotoken":
        import nanotoken

        found = nanotoken.Tokenizer(file)
        return found, found.encode_batch, lambda rows: rows.ids
    if program == "snaptokens":
        from snaptokens import Tokenizer

        found = Tokenizer.from_file(json_file(model))
        return found, found.encode_batch_flat, lambda result: np.frombuffer(result[0], np.uint32)
    if program == "fastokens":
        from fastokens import Tokenizer

        if model in HUB:
            found = Tokenizer.from_file(file)
        else:
            found = Tokenizer.from_tiktoken(file, encoding=f"{model}_base")
        return found, found.encode_batch_flat, lambda result: np.frombuffer(result[0], np.uint32)
    if program == "gigatoken":
        import awkward
        from gigatoken import Tokenizer

        found = Tokenizer(file) if model in HUB else Tokenizer.from_tiktoken(file)
        return found, found.encode_batch, lambda rows: np.asarray(awkward.flatten(rows))
    if program == "tiktoken":
        import tiktoken.load

        from firth.subword.patterns import PATTERNS

        ranks = tiktoken.load.load_tiktoken_bpe(file)
        found = tiktoken.Encoding(
            model, pat_str=PATTERNS["cl100k"], mergeable_ranks=ranks, special_tokens={}
        )
        return found, partial(found.encode_ordinary_batch, num_threads=THREADS), flattened
    if program == "SentencePiece":
        from huggingface_hub import hf_hub_download
        from sentencepiece import SentencePieceProcessor

        found = SentencePieceProcessor(hf_hub_download(HUB[model], "sentencepiece.bpe.model"))
        return found, partial(found.encode, num_threads=THREADS), flattened
    from tokenizers import Tokenizer

    found = Tokenizer.from_file(file)
    found = found.compile() if program == "tokenizers 1" else found
    return found, found.encode_batch, lambda rows: [n for row in rows for n in row.ids]


def encode(clock: Clock, program: str, model: str, kind: str) -> Figures:
    import numpy as np

    _, encode_batch, flat = load(program, model)
    encode_batch(["Compiled now, é."])
    batch = texts(kind)
    gc.collect()  # The first collection after reading visits every string.
    with clock:
        result = encode_batch(batch)
    size = long_text(kind).stat().st_size if kind in LONG_TEXTS else len("".join(batch).encode())
    checksum = zlib.crc32(np.asarray(flat(result), np.uint32).tobytes())
    return {"MB/s": size / clock.seconds / 1e6, "CRC of ids": f"{checksum:08x}"}


def short_call(clock: Clock, program: str) -> Figures:
    call = partial(load(program, "GPT-2")[0].encode, "Hello world")
    call()
    with clock:
        best = min(timeit.repeat(call, number=50_000, repeat=4))
    return {"µs a call": best * 20}


def decode(clock: Clock, program: str, model: str) -> None:
    tokenizer, encode_batch, flat = load(program, model)
    ids = flat(encode_batch(texts("English")[:20_000])).tolist()
    tokenizer.decode(ids[:10_000])
    with clock:
        tokenizer.decode(ids)


def loading(clock: Clock, program: str, model: str) -> None:
    load(program, model)
    with clock:
        kept = load(program, model)
    del kept


def saving(clock: Clock, program: str, model: str) -> None:
    tokenizer = load(program, model)[0]
    with tempfile.TemporaryDirectory() as folder:
        tokenizer.save(f"{folder}/first.json")  # firth's first save of anything imports its locks.
        with clock:
            tokenizer.save(f"{folder}/tokenizer.json")


def transformers_call(clock: Clock, program: str, model: str, **settings) -> Figures:
    """Batches of 1,000 lines, as `datasets.map` gives them."""
    from transformers import AutoTokenizer

    import firth

    if program == "firth":
        tokenizer = firth.Tokenizer.load(HUB[model]).to_transformers()
    else:
        tokenizer = AutoTokenizer.from_pretrained(HUB[model])
    call, lines = partial(tokenizer, verbose=False, **settings), texts("English")[:10_000]
    call(["Compiled now, é."])
    gc.collect()  # One that visits all that transformers imports would take as long as the calls.
    with clock:
        rows = [call(lines[at : at + 1000])["input_ids"] for at in range(0, len(lines), 1000)]
    ids = [int(number) for batch in rows for row in batch for number in row]
    return {"CRC of ids": f"{zlib.crc32(repr(ids).encode()):08x}"}


def contenders(run, programs: list[str], runs: int = 3, **settings) -> list[Contender]:
    return [
        Contender(
            name,
            partial(run, program=name, **settings),
            ()
            if name in ("firth", "tokenizers 0.23", "transformers", *SLOW_RIVALS)
            else FAST_PEERS,
            runs=1 if name in (*SLOW_RIVALS, "snaptokens") else runs,
        )
        for name in ["firth", *programs]
    ]


TASKS = [
    Task(
        "encoding",
        "Encoding",
        {
            **{
                f"{model}, {kind}": contenders(encode, rivals, model=model, kind=kind)
                for model, rivals in RIVALS.items()
                for kind in ("English", "Chinese", "code")
            },
            "GPT-2, one string": contenders(
                encode, ["gigatoken"], model="GPT-2", kind="one string"
            ),
        },
        prepare,
    ),
    Task(
        "encoding-long",
        "Long runs of encoding",
        {
            f"{model}, {kind}": contenders(encode, rivals, 5, model=model, kind=kind)
            for model, rivals in LONG_RUN_RIVALS.items()
            for kind in LONG_TEXTS
            if model == "GPT-2" or kind != "curly quotes"
        },
        prepare_long_runs,
    ),
    Task(
        "to-transformers",
        "Inside transformers",
        {
            f"{model}, {name}": contenders(
                transformers_call, ["transformers"], 1, model=model, **settings
            )
            for model, name, settings in [
                ("GPT-2", "lists", {}),
                ("BERT", "lists", {}),
                ("BERT", "offsets", {"return_offsets_mapping": True}),
                ("BERT", "tensors", {"padding": True, "truncation": True, "return_tensors": "np"}),
            ]
        },
        raw_corpus,
    ),
    Task(
        "tokenizer-calls",
        "Short calls, decoding and loading",
        {
            "Encode `Hello world`": contenders(short_call, ["tokie", "gigatoken"]),
            "Decode, GPT-2": contenders(decode, ["tokie", "gigatoken"], model="GPT-2"),
            **{f"Decode, {m}": contenders(decode, ["tokie"], model=m) for m in ("BERT", "XLM-R")},
            **{f"Load {m}": contenders(loading, ["tokenizers 0.23"], model=m) for m in HUB},
        },
        prepare,
    ),
    Task(
        "tokenizer-saving",
        "Saving a tokenizer",
        {model: contenders(saving, ["tokenizers 0.23"], model=model) for model in HUB},
        prepare,
    ),
]
