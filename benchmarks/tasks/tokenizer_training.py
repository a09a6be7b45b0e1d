"""Training tokenizers, from a file to a tokenizer, and the tokens that unseen text then takes."""

import io
import json
from functools import partial
from pathlib import Path

from benchmarks.harness import THREADS, Clock, Contender, Figures, Task
from benchmarks.inputs import (
    made,
    made_of_lines,
    peoples_daily,
    raw_corpus,
    read_lines,
    source_code,
)

GPT2 = r"""'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"""


def training_text(language: str) -> Path:
    if language == "English":
        return raw_corpus()
    return made_of_lines(
        "daily.train.txt", lambda: (x for n, x in enumerate(read_lines(peoples_daily())) if n % 10)
    )


def unseen_texts(language: str) -> Path:
    """Lines without their ends, documents of twenty lines, and source files."""

    def write(path: Path) -> None:
        if language == "English":
            lines = read_lines(raw_corpus("enwiki-AB"))[::20]
        else:
            lines = read_lines(peoples_daily())[::10]
        texts = {
            "Lines": [line.rstrip("\n") for line in lines],
            "Documents": ["\n".join(lines[at : at + 20]) for at in range(0, len(lines), 20)],
            "Code": source_code()[::20],
        }
        path.write_text(json.dumps(texts))

    return made(f"unseen-{language}.json", write)


def tokens(language: str, encode_batch) -> Figures:
    texts = json.loads(unseen_texts(language).read_text())
    return {name: sum(map(len, encode_batch(part))) for name, part in texts.items()}


def with_firth(clock: Clock, language: str, size: int, model: str, **settings) -> Figures:
    import firth

    train = partial(firth.Tokenizer.train, model=model, threads=THREADS, **settings)
    train([" é ".join(map(str, range(9000)))] * 2, vocab_size=600)  # Compile.
    with clock:
        tokenizer = train(training_text(language), vocab_size=size)
    return tokens(language, tokenizer.encode_batch)


def with_tokenizers(clock: Clock, language: str, size: int, model: str) -> Figures:
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

    settings = {"vocab_size": size, "show_progress": False}
    if model == "bpe":
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(**settings, initial_alphabet=alphabet)
    else:
        tokenizer = Tokenizer(models.WordPiece())
        tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False)
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        trainer = trainers.WordPieceTrainer(**settings, special_tokens=["[UNK]"])
    with clock:
        tokenizer.train([str(training_text(language))], trainer)
    return tokens(language, tokenizer.encode_batch_fast)


def with_sentencepiece(clock: Clock, language: str, size: int, model: str) -> Figures:
    import sentencepiece

    saved = io.BytesIO()
    with clock:
        sentencepiece.SentencePieceTrainer.train(
            input=str(training_text(language)),
            model_writer=saved,
            model_type=model,
            vocab_size=size,
            num_threads=THREADS,
            minloglevel=2,
            # The rest gives it firth's pipeline, which loses no text.
            normalization_rule_name="identity",
            remove_extra_whitespaces=False,
            allow_whitespace_only_pieces=True,
            byte_fallback=True,
            character_coverage=0.9999,
            max_sentence_length=1 << 16,
        )
    return tokens(
        language, sentencepiece.SentencePieceProcessor(model_proto=saved.getvalue()).encode
    )


def with_gigatoken(clock: Clock, language: str, size: int) -> Figures:
    import gigatoken

    with clock:
        pieces, _ = gigatoken.train_bpe(training_text(language), size, [])
    import tiktoken

    ranks = {piece: rank for rank, piece in pieces.items()}
    encoding = tiktoken.Encoding("trained", pat_str=GPT2, mergeable_ranks=ranks, special_tokens={})
    return tokens(language, encoding.encode_ordinary_batch)


def with_rustbpe(clock: Clock, language: str, size: int) -> Figures:
    import rustbpe

    tokenizer = rustbpe.Tokenizer()
    with clock, training_text(language).open(encoding="utf-8") as lines:
        tokenizer.train_from_iterator(lines, size, pattern=GPT2)
    return tokens(language, tokenizer.batch_encode)


def contenders(model: str, language: str, size: int) -> list[Contender]:
    job = {"language": language, "size": size}
    ours = partial(with_firth, **job, model=model)
    tokenizers = Contender("tokenizers", partial(with_tokenizers, **job, model=model))
    sentencepiece = Contender("SentencePiece", partial(with_sentencepiece, **job, model=model))
    if model == "unigram":
        return [Contender("firth", ours), sentencepiece]
    if model == "wordpiece":
        by_likelihood = Contender("firth, by likelihood", partial(ours, criterion="likelihood"))
        return [Contender("firth", ours, runs=3), tokenizers, by_likelihood]
    return [
        Contender("firth", ours, runs=3),
        Contender("gigatoken", partial(with_gigatoken, **job), needs=("gigatoken", "tiktoken")),
        Contender("rustbpe", partial(with_rustbpe, **job), needs=("rustbpe",)),
        tokenizers,
        sentencepiece,
        Contender("firth, in its style", partial(ours, style="sentencepiece")),
    ]


def prepare() -> None:
    for language in ("English", "Chinese"):
        training_text(language)
        unseen_texts(language)


CASES = [("English", 32_000), ("Chinese", 32_000), ("English", 128_000)]
TASKS = [
    Task(
        f"train-{model}",
        f"Training {title}",
        {f"{language}, {size:,}": contenders(model, language, size) for language, size in CASES},
        prepare,
    )
    for model, title in [("bpe", "BPE"), ("wordpiece", "WordPiece"), ("unigram", "Unigram")]
]
TASKS.append(
    Task(
        "train-superbpe",
        "Training SuperBPE",
        {
            "English, 64,000": [
                Contender(
                    name,
                    partial(with_firth, language="English", size=64_000, model=model),
                    runs=runs,
                )
                for name, model, runs in [
                    ("firth, BPE", "bpe", 3),
                    ("firth, SuperBPE", "superbpe", 1),
                ]
            ]
        },
        prepare,
        ratio="Times BPE's",
    )
)
