import pytest

import firth

SENTENCE = 'She said, "Deep learning is not the solution to all world\'s problems".'


def changes(reduce):
    words = firth.words(SENTENCE.lower())
    return {word: form for word, form in zip(words, reduce(words), strict=True) if word != form}


def test_stems():
    assert firth.stem(["remove", "removing", "removal", "best"]) == [*["remov"] * 3, "best"]
    assert changes(firth.stem) == {"learning": "learn", "solution": "solut", "problems": "problem"}
    assert firth.stem(["is", "'s"], "porter") == ["i", "'"]
    assert firth.stem("Gatos negros.", "es") == "gat negr."
    assert firth.stem("IŞIKLAR", "tr") == firth.stem("ışıklar", "Turkish") == "ışık"
    assert firth.stem("Ha\u0308user", "de-AT") == "haus"
    assert firth.stem("kućama", "hr") == "kuć"


def test_lemmas():
    assert firth.lemmatize(["learn", "learning", "learns", "best"]) == [*["learn"] * 3, "good"]
    expected = {"said": "say", "learning": "learn", "is": "be", "problems": "problem"}
    assert changes(firth.lemmatize) == expected
    assert firth.lemmatize("comimos manzanas", "spanish") == "comer manzana"
    assert firth.lemmatize("книжками", "Ukrainian") == "книжка"
    assert firth.lemmatize("gatos", "pt-BR") == "gato"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mice have teeth and lice", "mouse have tooth and louse"),
        ("She saw the saw.", "she see the saw."),
        ("They left on the left.", "they leave on the left."),
        ("He leaves when leaves fall", "he leave when leaf fall"),
        ("We are meeting at the meeting", "we be meet at the meeting"),
        ("It's Tom's, isn't it", "it be Tom's, be not it"),
        ("playing gone fixed travelling preferred", "play go fix travel prefer"),
        ("the 1960s in Paris", "the 1960s in Paris"),
    ],
)
def test_lemmas_in_context(text, expected):
    assert firth.lemmatize(text) == expected


@pytest.mark.parametrize("reduce", [firth.stem, firth.lemmatize])
def test_an_unknown_language_is_named(reduce):
    with pytest.raises(firth.InputError, match="'klingon'"):
        reduce("word", "klingon")
    assert reduce(["", "the"], "en") == ["", "the"]


@pytest.mark.parametrize("reduce", [firth.stem, firth.lemmatize])
def test_a_lone_surrogate_is_named(reduce):
    with pytest.raises(firth.InputError, match="lone surrogate"):
        reduce(["caf\udcc3"])


@pytest.mark.parametrize(
    ("steps", "text", "expected"),
    [
        ((), "ﬁＮＥ", "fine"),
        (("casefold",), "Straße", "strasse"),
        (("strip-accents",), "Łódź e\u0301 がぎ नमस्ते", "Lodz e がぎ नमस्ते"),
        (("zero-digits",), "in 1998", "in 0000"),
        (("plain-punctuation",), "“it’s”—ok…", '"it\'s"-ok...'),
        (("strip-punctuation", "strip-digits"), "a, b2!", "a b"),
        (("lowercase", {"colour": "color"}, "stem"), "Colour, colours", "color, colour"),
    ],
)
def test_steps_compose(steps, text, expected):
    assert firth.normalize(text, *steps) == expected


def test_an_unknown_step_lists_the_others():
    with pytest.raises(firth.InputError, match=r"lowercase.*not 'small'"):
        firth.Normalizer("small")
