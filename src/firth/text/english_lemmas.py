"""English lemmas: a dictionary's, chosen by context, in the style of Universal Dependencies."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from firth.text.memo import Memo
from firth.text.patterns import word_pairs, word_set

# Clitics, pronouns, and common words to which the dictionary gives a rare or archaic reading.
_FIXED = word_pairs(
    """n't:not nt:not ca:can wo:will sha:shall ai:be 'll:will 'd:would 've:have ve:have 're:be 'm:be
    'em:they 's:'s i:I me:I him:he us:we them:they her:her an:a these:this those:that gon:go na:to
    wan:want ta:to gone:go worse:bad worst:bad least:least less:less more:more most:most
    further:further bigger:big developed:develop developing:develop deposited:deposit swore:swear
    determining:determine wives:wife shelves:shelf halves:half sales:sale media:media opera:opera
    bacterium:bacterium bare:bare span:span slang:slang greed:greed reed:reed odds:odds goods:goods
    troops:troops regards:regards elder:elder wicked:wicked rugged:rugged skilled:skilled
    interested:interested interesting:interesting born:bear won:win broke:break might:might
    during:during willing:willing singing:sing swinging:swing amazing:amazing pleased:pleased
    mice:mouse lice:louse teeth:tooth"""
)
# Words that are a form of a verb and also something else: what they are alone, and otherwise.
_MOSTLY_VERBS = word_pairs(
    """saw:see left:leave felt:feel thought:think found:find fell:fall means:mean remains:remain
    shot:shoot spoke:speak stole:steal drove:drive rose:rise lay:lie bound:bind bent:bend bore:bear
    leaves:leave lives:live bases:base"""
)
_MOSTLY_NOUNS = word_pairs("bit:bite ground:grind wound:wind dove:dive")
_PLURALS = word_pairs("leaves:leaf lives:life")
_NOUNS_IN_ING = word_set(
    """meeting building morning evening feeling wedding training parking clothing painting
    ceiling beginning meaning setting housing funding engineering marketing pudding shopping"""
)
_AMBIGUOUS = {*_MOSTLY_VERBS, *_MOSTLY_NOUNS, *word_set("'s s 'd m am her best better")}

_DETERMINERS = word_set(
    """a an the my your his its our their no every each any some whose another"""
)
_PREPOSITIONS = word_set("of in on at for with from by to into")
_SUBJECTS = word_set("i you he she it we they who that there what here where how")
_AUXILIARIES = word_set(
    """am is are was were be been being 'm 're has have had 've keep keeps kept start stop"""
)
_ADVERBS = word_set("not n't never just also still already really always then")
_SIDES = word_set("turn turned turns far top bottom upper lower political")
_OBJECTS_FOLLOW = _DETERMINERS | _PREPOSITIONS | {"", "up", "out", "back", "and", "that", "if"}
_OPENERS = frozenset([*'.!?:"“(-*', "", "...", "--"])

# The dictionary also lists old spellings, such as "playe", "thinke" and "travell".
_OLD_E = re.compile(r".(?:[aeo][wy]|[aeio]x|.[nr][kd]|ft|(?:ai|ea|oa|oo)[dklmnpr]|fi)e$")
_OLD_DOUBLE = re.compile(r"..(?:[bcdnv]ell|[eu]rr)$")
# And it takes derived words and other spellings for inflections.
_UNINFLECTED = re.compile(r"(?:al|ly|th|ce|hood|tre|ss)$|\d|\W")


class EnglishLemmas:
    def __init__(self, dictionary: Mapping[str, str]) -> None:
        self._dictionary = dictionary
        self._common = Memo(self._look_up)
        # Each gives None for a word whose lemma takes more context than it has.
        self._anywhere = Memo(self._settled)
        self._as_first = Memo(partial(self._placed, True))
        self._as_later = Memo(partial(self._placed, False))

    def alone(self, word: str) -> str:
        return self._anywhere[word] or self.in_context([word])[0]

    def in_context(self, words: list[str]) -> list[str]:
        lemmas: list[Any] = self._anywhere.of_all(words)
        at = -1
        for _ in range(lemmas.count(None)):
            at = lemmas.index(None, at + 1)
            placed = self._as_later if at and words[at - 1] not in _OPENERS else self._as_first
            lemmas[at] = placed[words[at]] or self._read(words, at)
        return lemmas

    def _settled(self, word: str) -> str | None:
        return self._placed(False, word) if word == word.lower() else None

    def _placed(self, is_first: bool, word: str) -> str | None:
        form = word.lower()
        has_capital, form = word != form, form.replace("’", "'")
        if has_capital and self._is_name(word, form, is_first):
            return self._name(word)
        return None if form in _AMBIGUOUS or form.endswith("ing") else self._look_up(form)

    def _read(self, words: list[str], at: int) -> str:
        second, before, form, after = [
            words[near].lower().replace("’", "'") if 0 <= near < len(words) else ""
            for near in range(at - 2, at + 2)
        ]
        before = second if before in _ADVERBS else before
        return self._chosen(form, before, after) or self._common[form]

    def _chosen(self, form: str, before: str, after: str) -> str | None:
        """The lemma, if it depends on the context."""
        is_verb = before in _SUBJECTS or before in _AUXILIARIES
        if form in _MOSTLY_VERBS:
            is_noun = before in _DETERMINERS or before in _PREPOSITIONS
            is_side = form == "left" and (before in _SIDES or after in ("-", "hand", "side"))
            if is_noun or is_side or (form in _PLURALS and not is_verb):
                return _PLURALS.get(form, "base" if form == "bases" else form)
            return _MOSTLY_VERBS[form]
        if form in _MOSTLY_NOUNS:
            return _MOSTLY_NOUNS[form] if before in _SUBJECTS - {"that"} else form
        if form.endswith("ing") and form not in _FIXED:
            is_noun = before in _DETERMINERS or (form in _NOUNS_IN_ING and not is_verb)
            return form if is_noun else None
        match form:
            case "'s" | "s" if before == "let":
                return "we"
            case "'s" | "s" if before in _SUBJECTS:
                return "have" if after in ("been", "got") else "be"
            case "'d" if after in ("been", "better") or after.endswith("ed"):
                return "have"
            case "m" if before == "i":
                return "be"
            case "am" if before[-1:].isdigit():
                return "am"
            case "her" if before and (after in _OBJECTS_FOLLOW or not after[:1].isalnum()):
                return "she"
            case "best" | "better" if before in ("do", "does", "did", "work", "works", "know"):
                return "well"
        return None

    def _is_name(self, word: str, form: str, is_first: bool) -> bool:
        if word.isupper() and len(word) > 1:
            is_word = form in _FIXED or self._dictionary.get(form, "A").islower()
            return not is_word or "." in word or word in ("US", "AM", "PM", "CA")
        if form in _FIXED or form in _DETERMINERS or form in _SUBJECTS or form in _AUXILIARIES:
            return False
        if not is_first or word != word.capitalize():
            return True
        # At the start of a sentence, the capital says nothing.
        return not self._dictionary.get(form, "A").islower() or self._dictionary.get(word) == word

    def _name(self, word: str) -> str:
        if not word.endswith("s"):
            return word
        lemma = self._dictionary.get(word, word)
        is_plural = word.endswith(("ans", "is", "ites")) and word[:-1] in self._dictionary
        if (is_plural and len(word) > 5) or re.fullmatch("[A-Z]{2,}s", word):
            return word[:-1]
        return lemma if word == f"{lemma}s" and lemma.endswith("day") else word

    def _look_up(self, form: str) -> str:
        if fixed := _FIXED.get(form):
            return fixed
        lemma = self._dictionary.get(form, form).lower()
        if (lemma == form and not form.endswith(("ing", "ans", "ers"))) or _UNINFLECTED.search(
            form
        ):
            return form
        if lemma == form:
            return self._regular(form)
        if _OLD_E.search(lemma) and not form.startswith(lemma + "s"):
            return lemma[:-2] + "y" if lemma.endswith("ie") else lemma[:-1]
        return lemma[:-1] if _OLD_DOUBLE.search(lemma) else lemma

    def _regular(self, form: str) -> str:
        """The dictionary leaves a form in -ing as it is if it can also be a noun."""
        stem = form.removesuffix("ing")
        if stem != form and re.search("[aeiouy]", stem):
            is_short = re.fullmatch("[^aeiou]*[aeiou][^aeiouwxy]|.*v", stem)
            options = [stem + "e"] if is_short else [stem, stem + "e"]
            for verb in options + [stem[:-1]] * (stem[-1:] == stem[-2:-1]):
                if self._inflects(verb):
                    return verb
        if form.endswith(("ans", "ers")) and form[:-1].capitalize() in self._dictionary:
            return form[:-1]
        return form

    def _inflects(self, lemma: str) -> bool:
        return lemma in (self._dictionary.get(lemma + "s"), self._dictionary.get(lemma + "es"))
