"""One short text a call, as a server or a plain loop would do it."""

import re
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from benchmarks.harness import Clock, Contender, Figures, Task
from benchmarks.inputs import read_lines
from benchmarks.tasks import classifier, segmentation, sentence_vectors, words
from benchmarks.treebanks import read_treebank


def english() -> list[str]:
    return [sentence.text for sentence in read_treebank(words.TREEBANK)]


def prepared() -> list[str]:
    return [" ".join(re.findall(r"\w+", text.lower())) for text in english()]


def paragraphs() -> list[str]:
    return read_lines(words.sample(2000))


def chinese() -> list[str]:
    return list(map("".join, segmentation.treebank("zh_ud1-simplified-train.conll.gz")))


def reviews() -> list[str]:
    return classifier.test_set("SST-2")[0]


def timed(clock: Clock, make, source) -> Figures:
    call, texts = make(), source()
    for text in ("Warm up.", "In café style."):
        call(text)
    with clock:
        for text in texts:
            call(text)
    return {"µs a call": 1e6 * clock.seconds / len(texts)}


def in_a_list(function):
    return lambda text: function([text])


def firth_segment():
    import firth

    return firth.Segmenter.from_words(Path(find_spec("jieba").origin).with_name("dict.txt")).segment


def rjieba_segment():
    import rjieba

    return lambda text: rjieba.cut(text, False)


def sentencex_split():
    import sentencex

    return partial(sentencex.segment, "en")


def firth_predict():
    import firth

    return in_a_list(firth.Classifier().fit(classifier.labelled("SST-2", "train")).predict)


def fasttext_predict():
    import fasttext

    return fasttext.train_supervised(str(classifier.labelled("SST-2", "train")), verbose=0).predict


def firth_identify():
    import firth

    return in_a_list(firth.Classifier.load(classifier.identifier()).predict_top)


def fasttext_identify():
    import fasttext

    return fasttext.load_model(str(classifier.identifier())).predict


def fasttext_mean():
    import fasttext

    return fasttext.load_model(str(sentence_vectors.fasttext_model())).get_sentence_vector


def case(source, ours, peer: str, theirs, *needs: str) -> list[Contender]:
    return [
        Contender("firth", partial(timed, make=ours, source=source), runs=3),
        Contender(peer, partial(timed, make=theirs, source=source), needs, runs=3),
    ]


TASKS = [
    Task(
        "single-calls",
        "One short text a call",
        {
            "words": case(
                english, words.firth_words, "NLTK", lambda: in_a_list(words.nltk_words())
            ),
            "sentences": case(
                paragraphs, words.firth_sentences, "sentencex", sentencex_split, "sentencex"
            ),
            "Chinese words": case(chinese, firth_segment, "rjieba", rjieba_segment, "rjieba"),
            "label": case(reviews, firth_predict, "fastText", fasttext_predict),
            "language": case(english, firth_identify, "fastText", fasttext_identify),
            "mean of words": case(
                prepared, lambda: in_a_list(sentence_vectors.our_mean()), "fastText", fasttext_mean
            ),
            "mean of tokens": case(
                english,
                lambda: in_a_list(sentence_vectors.our_static()),
                "model2vec",
                sentence_vectors.their_static,
            ),
        },
        lambda: [
            words.sample(2000),
            classifier.prepare("SST-2"),
            classifier.identifier(),
            sentence_vectors.static_model(),
            sentence_vectors.fasttext_model(),
        ],
    )
]
