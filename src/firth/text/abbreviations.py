"""Where a full stop may not end a sentence in languages other than English."""

from firth.text.languages import MIXED, UNDETERMINED
from firth.text.patterns import word_set

# In lower case. Those before the bar lead up to a name or a number, and those after it may end a
# sentence. One with a star is also an ordinary word of another language.
_LISTS = {
    "ar": "د أ م ص",
    "be": "г вул праф напр гл | інш тыс млн",
    "bg": "г гр ул проф акад напр вж стр т | др хил лв",
    "ca": "sr sra dra pàg núm av ex* | aprox",
    "cs": "např tzv tj tzn mj str* sv č ing* mgr mudr judr doc* resp ul* | atd apod tis* mil*",
    "da": "f.eks bl.a dvs hr fru* jf kl nr ca* pga iflg evt ift vedr | osv mv kr mio* mia*",
    "de": """bzw ca* vgl ggf evtl inkl zzgl bspw sog* nr hr abs* abb bd kap* geb gest* gem* lt dipl
        ing* hrsg bzgl allg ehem insb z* d* u* | usw jh jhd str* mio* mrd tsd ff""",
    "el": "κ κα βλ σελ αρ δηλ αγ | κλπ κτλ εκ δισ",
    "es": "sr sra srta sres dra dña lic ing* pág págs núm av avda ej cap* sto* sta* | ud uds aprox",
    "et": "nt* hr pr* lk* vt* nn* | jne jm* jt*",
    "fi": "esim mm* ns n* ks vrt ts* klo* | jne ym yms tms milj",
    "fr": "m* mm* mme mlle ste* av bd cf env chap* apr éd ex* | hab*",
    "hi": "डॉ प्रो पं स्व | रु",
    "hr": "npr tj tzv br sv ul* str* | itd sl god*",
    "hu": "pl ill* kb ún ifj özv vö | stb kft",
    "id": "drs ir* jl hlm sdr bpk yth | dll dsb dst",
    "is": "t.d þ.e m.a sbr nr kl bls | o.fl o.s.frv kr",
    "it": "sig* sigg dott avv ing* on* pag pagg cfr es* cap* geom | ecc",
    "lt": "pvz žr šv gerb doc* nr al* pr* | kt* psl tūkst mln",
    "lv": "piem sk* nr sv* doc* | utt lpp tūkst milj",
    "mk": "г ул проф акад бр св | итн др",
    "nl": "dhr mevr mw bijv bv blz nr ca* drs ir* ing* resp incl excl zgn | enz",
    "no": "f.eks bl.a dvs hr jf kl nr ca* pga evt | osv mv kr mill*",
    "pl": "np tzw tj tzn m.in ul* al* pl ok* św inż mgr hab* ks godz por* im* | itd itp r* w* tys",
    "pt": "sr sra srta dra profa eng* av pág págs exmo exma sto* sta* cap* | ltda aprox",
    "ro": "dl dna nr str* bd sf ex* pag ing* | aprox",
    "ru": """г гг ул пр просп д кв им* см* ср т с стр рис* табл гл проф акад св напр ок* англ лат
        греч нем* фр | др руб коп тыс млн млрд вв""",
    "sk": "napr tzv tj tzn str* sv č ing* mgr mudr judr doc* resp ul* | atď tis* mil*",
    "sl": "npr tj oz* sv ul* str* št ga* mag* | itd ipd",
    "sr": "нпр тј тзв бр св ул стр проф др | итд сл год*",
    "sv": "t.ex bl.a dvs jfr kl nr ca* resp s.k fr.o.m | osv kr",
    "th": "ดร ผศ รศ ศ นพ พญ จ อ ต ถ ซ",
    "tr": "doç yrd av sn bkz örn cad* sok* mah* hz | vb vd yy",
    "uk": "м вул просп ім див проф акад св напр англ лат т с р рр | ін грн тис млн млрд",
    "vi": "tp* ts* ths pgs gs* bs*",
}
# Serbian has two alphabets, and these languages share their abbreviations.
_RELATIVES = {"bs": "hr", "sr": "hr", "gl": "es", "ms": "id", "mr": "hi", "ne": "hi", "af": "nl"}

ORDINALS_WITH_DOTS = word_set("bs cs da de et eu fi hr hu is lv no pl sk sl sr tr")
"""The languages that write "5." for "5th"."""
# German capitalizes its nouns, so only the words around an ordinal show it.
BEFORE_ORDINALS = word_set("am im vom zum zur beim der das dem des")
AFTER_ORDINALS = word_set(
    """Januar Jänner Februar März April Mai Juni Juli August September Oktober November Dezember
    Jahrhundert Jahrhunderts Jh Auflage Platz Klasse Stock Geburtstag Weltkrieg"""
)


def is_unspecific(language: str | None) -> bool:
    return language in (None, MIXED, UNDETERMINED)


def abbreviations(language: str | None) -> tuple[frozenset[str], frozenset[str]]:
    """Those that lead up to something, and those that may end a sentence.

    With no certain language, they are all those that are no word of another.
    """
    codes = list(_LISTS) if is_unspecific(language) else [language, _RELATIVES.get(language or "")]
    halves = [_LISTS.get(code or "", "").partition("|")[::2] for code in codes]
    leading, trailing = (
        frozenset(
            word.removesuffix("*")
            for half in side
            for word in half.split()
            if not (word.endswith("*") and is_unspecific(language))
        )
        for side in zip(*halves, strict=True)
    )
    return leading, trailing
