"""Which code page a text that is not Unicode was saved in.

Statistical detectors go wrong on the usual case, an English file with a few accented names. So
Latin code pages are told apart by whether each word can be spelt in one alphabet, and the detector
is asked only about other scripts, and shown only their words.
"""

import re
from itertools import islice

# In a tie, the page in which one alphabet spells the most wins, and then the earlier one.
_ALPHABETS = (
    ("cp1252", "àâæçéèêëîïôœùûüÿ äöüßé áéíñóúü áàâãçéêíóôõú àèéìòóù åäöæøé àçèéíïòóúü šžäöõü"),
    ("cp1250", "ąćęłńóśźż áčďéěíňóřšťúůýž áäčďéíĺľňóôŕšťúýž áéíóöőúüű čćđšž ăâîşţ"),
    ("cp1254", "âçğıîöşûüİ"),
    ("cp1252", "áæðéíóöúýþ"),
    ("cp1257", "āčēģīķļņšūž ąčęėįšųūž"),
    ("mac_roman", "àâæçéèêëîïôœùûüÿ äöüßé áéíñóúü áàâãçéêíóôõú àèéìòóù åäöæøé"),
)
_OTHER_SCRIPTS = ["cp1251", "cp1253", "cp1255", "cp1256", "cp874"]
_OTHER_SCRIPTS += ["cp932", "gb18030", "cp949", "big5hkscs"]
# The second byte of an East Asian character can be any of 0x40 to 0x7e.
_WORD = re.compile(rb"(?<![\x40-\xff])[\x40-\x7f]*+[\x80-\xff][\x40-\xff]*+")
_PUNCTUATION = "\xa0\xad‘’“”„–—…•·«»®™©°´"
_SIGN = re.compile(r"[¿¡].+|.{1,2}[²³]|µ.{1,2}|.{0,2}[ºª€£¥¢]|[§¶±×÷¼½¾‰†]")
_LETTERS = re.compile(r"[^\W\d_]+")


def guess_code_page(data: bytes) -> str | None:
    words = [word[0] for word in islice(_WORD.finditer(data), 2000)]

    def misfits(page: str, alphabets: str) -> int:
        return sum(not _is_spelt(word.decode(page, "replace"), alphabets) for word in words)

    counts = [misfits(*each) for each in _ALPHABETS]
    if min(counts) * 3 <= len(words):
        tied = [
            each for each, count in zip(_ALPHABETS, counts, strict=True) if count == min(counts)
        ]
        if tied[0] is _ALPHABETS[0]:  # By far the commonest, and often a mix of languages.
            return tied[0][0]
        return min(tied, key=lambda each: min(misfits(each[0], one) for one in each[1].split()))[0]

    import chardet  # Its models take a moment to load, and few files get this far.

    guess = chardet.detect(
        b" ".join(words), include_encodings=[*_OTHER_SCRIPTS, "cp1252"], compat_names=False
    )
    return guess["encoding"]


def _is_spelt(word: str, alphabets: str) -> bool:
    word = word.strip(_PUNCTUATION + "[]{}|")
    if _SIGN.fullmatch(word):
        word = re.sub("[¿¡²³µºª€£¥¢§¶±×÷¼½¾‰†]", "", word)
    if any(not (each.isascii() or each.isalpha() or each in "’´\xa0\xad–—…·") for each in word):
        return False
    for part in _LETTERS.findall(word):
        accented = [each for each in part if not each.isascii()]
        if not accented:
            continue
        is_cased = part.isupper() or part[1:].islower() or len(part) == 1
        # A word of accents alone is another script, read wrongly.
        if not is_cased or len(accented) == len(part) > 2:
            return False
        if not any(set(accented) <= set(each + each.upper()) for each in alphabets.split()):
            return False
    return True
