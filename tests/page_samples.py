"""Small generated stand-ins for the files that the manual's code blocks name."""

import csv
import gzip
import json
import lzma
import random
import shutil
import textwrap
from functools import cache
from itertools import permutations, product
from pathlib import Path

import firth
import resources
from pages import ROOT
from teachers import write_teacher

# Every word that a page looks up in a model is here.
TOPICS = {
    "places": "paris london france italy rome madrid spain river house new york city",
    "people": "man woman king queen he she male female family children home poor rich",
    "work": "career salary office nurse engineer teacher oil prices jet engine noise car",
    "animals": "cat dog fox foxes owl owls mouse mice bird pet",
    "colours": "red green blue yellow monday tuesday sunday cloud",
    "food": "chef cook chicken bread butter jam milk dinner",
    "code": "row rows column columns file files socket bank money",
}
CHINESE = [
    "机器 翻译 是 人类 的 梦想 人工 智能 研究 语言 模型",
    "北京 上海 的 天气 今天 下雨 气温 下降 明天",
    "银行 利率 的 经济 市场 股票 上涨 企业 投资",
]
_SYLLABLES = ["".join(pair) for pair in product("bdgklmnprstz", "aeiou")]
_FILLERS = ["the", "of", "a", "to", "be", "or", *map("".join, product(_SYLLABLES, _SYLLABLES[:7]))]


@cache
def records(count=700, seed=0):
    """Articles, each with the words of one topic among made-up words."""
    generator = random.Random(seed)
    shares = [1 / rank for rank in range(5, len(_FILLERS) + 5)]

    def sentence(topic, length):
        words = generator.choices(TOPICS[topic].split(), k=length)
        words += generator.choices(_FILLERS, shares, k=length)
        generator.shuffle(words)
        return " ".join(words).capitalize()

    def record(number):
        topic = generator.choice(list(TOPICS))
        text = f"{sentence(topic, 8)}. {sentence(topic, 8)}."
        language = generator.choice(["en", "en", "eu"])
        return {
            "id": number + 1000 * seed,
            "title": sentence(topic, 2),
            "text": text,
            "body": text,
            "topic": topic,
            "stars": len(topic) % 5 + 1,
            "lang": language,
            "language": language,
            "date": f"{generator.choice([2019, 2020])}-03-01",
        }

    return [record(number) for number in range(count)]


def texts(seed=0):
    return [record["text"] for record in records(seed=seed)]


def chinese_sentences():
    generator = random.Random(0)
    return [[*generator.choices(topic.split(), k=9), "。"] for topic in CHINESE * 100]


@cache
def vectors():
    return firth.train(texts(), "skipgram", dim=64, ngrams=(3, 5), buckets=5000, min_count=1)


def lines(path, rows, encoding="utf-8", newline=None):
    opener = {".gz": gzip.open, ".xz": lzma.open}.get(path.suffix, open)
    path.parent.mkdir(exist_ok=True)
    with opener(path, "wt", encoding=encoding, newline=newline) as file:
        file.writelines(f"{row}\n" for row in rows)


def table(path):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, records()[0])
        writer.writeheader()
        writer.writerows(records())


def windows_text(path):
    paragraphs = (textwrap.fill(f"{text} ‘Café’.", 40) + "\n" for text in texts())
    lines(path, paragraphs, "cp1252", "\r\n")


def spreadsheet(path):
    rows = (f'{n};01.03.2024;"The café;\n{text}"' for n, text in enumerate(texts(1)))
    lines(path, ["Customer survey 2024;;", ";;", "ID;Date;Comment", *rows], "cp1252", "\r\n")


def gujarati(path):
    generator = random.Random(path.name)
    syllables = ["".join(pair) for pair in product("કતમછહરલસ", "ાેોી")]
    words = ["".join(pair) for pair in product(syllables, repeat=2)]
    lines(path, (" ".join(generator.choices(words, k=10)) for _ in range(300)))


def chinese_articles(path):
    def article(number, words):
        return {"id": f"a{number}", "title": words[0], "body": "".join(words), "year": 2024}

    lines(path, (json.dumps(article(*pair)) for pair in enumerate(chinese_sentences())))


def pairs():
    """Of two words, with whether they share a topic."""
    words = [(word, topic) for topic in TOPICS for word in TOPICS[topic].split()[:3]]
    return [(a, b, first == second) for (a, first), (b, second) in permutations(words, 2)]


def ratings(path):
    lines(path, (f"{a} {b} {2 + 6 * shared}" for a, b, shared in pairs()))


def conllu(path):
    def rows(words):
        return "".join(f"{n}\t{word}" + "\t_" * 8 + "\n" for n, word in enumerate(words, 1))

    lines(path, map(rows, chinese_sentences()))


def model2vec(path):
    from model2vec import StaticModel
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str(json.dumps(trained_tokenizer("wordpiece").to_dict()))
    StaticModel(vectors().matrix[:400], tokenizer).save_pretrained(path)


def trained_tokenizer(model):
    return firth.Tokenizer.train(texts(), model, vocab_size=400)


def fixed(*rows):
    return lambda path: lines(path, rows)


_WORDS = " ".join(TOPICS.values()).split()
_ALL_WORDS = (
    '<corpus><text id="d"><sentence><wf lemma="money" pos="NOUN">money</wf>'
    '<instance id="d.t0" lemma="bank" pos="NOUN">bank</instance></sentence></text></corpus>'
)

# Names, with spaces between them, and the function that writes each. A page gets the files whose
# name or folder it mentions.
SAMPLES = {
    "your_text.txt corpus.txt news.txt wiki.txt wiki.txt.xz wiki/a.txt.xz big/a.txt book.txt "
    "english.txt 1990s.txt": lambda path: lines(path, texts()),
    "new.txt unseen.txt basque.txt 2020s.txt dev.txt test.txt": lambda path: lines(path, texts(1)),
    "story.txt": fixed(*["She deposited money in the bank."] * 5),
    "train.txt": lambda path: lines(
        path, (f"__label__{r['topic']} {r['text']}" for r in records())
    ),
    "news.csv reviews.csv held-out.csv": table,
    "news.jsonl pages.jsonl crawl.jsonl.gz": lambda path: lines(path, map(json.dumps, records())),
    "more.jsonl": lambda path: lines(path, map(json.dumps, records(10, seed=1))),
    "queries.jsonl": fixed('{"id": "q1", "text": "red foxes"}'),
    "qrels.tsv": fixed("q1\t3\t1"),
    "zh.txt": lambda path: lines(path, map("".join, chinese_sentences())),
    "notices/1.txt": lambda path: lines(path, map("".join, chinese_sentences()), "gbk"),
    "articles.jsonl": chinese_articles,
    "reports/2024.TXT": windows_text,
    "survey.csv": spreadsheet,
    "gujarati.txt gujarati-test.txt": gujarati,
    "gold.txt": lambda path: lines(path, map(" ".join, chinese_sentences())),
    "test.conllu": conllu,
    "dict.txt": fixed(*(f"{word} 10 n" for word in dict.fromkeys(" ".join(CHINESE).split()))),
    "wiki.firth demo.firth old.firth new.firth en.firth es.firth 1990.firth 2020.firth "
    "cc.en.300.bin": lambda path: vectors().save(path),
    "GoogleNews-vectors.bin.gz": lambda path: vectors().save(path, "word2vec-binary"),
    "glove.6B.100d.txt glove.6B.300d.txt": lambda path: vectors().save(path, "glove"),
    "lid.176.ftz": lambda path: shutil.copy(resources.language_identifier(), path),
    "minishlab/potion-base-8M": model2vec,
    "sentence-transformers/all-MiniLM-L6-v2": lambda path: write_teacher(path, texts()),
    "pairs.csv": fixed("query,answer", "pet,The cat and the dog.", "royal,The king."),
    "tokenizer.json": lambda path: trained_tokenizer("bpe").save(path),
    "unigram.json": lambda path: trained_tokenizer("unigram").save(path),
    "labels.csv": fixed(*(f"{word},{topic}" for topic in TOPICS for word in TOPICS[topic].split())),
    "male.txt": fixed("he", "man"),
    "female.txt": fixed("she", "woman"),
    "synonyms.txt": fixed("cat pet", "dog pet"),
    "en-es.txt": fixed(*(f"{word} {word}" for word in _WORDS)),
    "held-out.txt": fixed("house house", "river river"),
    "my-benchmarks/ratings.txt similarity/EN-MC-30.txt": ratings,
    "questions-words.txt": fixed(": family", "man king woman queen", "he man she woman"),
    "ALL.data.xml": fixed(_ALL_WORDS),
    "ALL.gold.key.txt mine.key.txt": fixed("d.t0 bank%1:14:00::"),
    "edges.csv": fixed("source,target", *(f"{n},{n + k}" for n in range(730, 760) for k in (1, 3))),
    "baskets.csv": fixed(*["whole milk,bread", "bread,butter,jam"] * 50),
    "sessions.txt": fixed(*["home search product basket", "home help"] * 50),
}


def write_samples(page):
    """Write the files that a page needs into the current folder."""
    text = (ROOT / page).read_text("utf-8")
    for names, write in SAMPLES.items():
        for name in names.split():
            if name.split("/")[0] in text:
                write(Path(name))
