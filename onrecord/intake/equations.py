"""Equations on one line, so that three quarters does not read as 34. Word's, and MathML."""

import re
from collections.abc import Mapping, Sequence

_MATHML = {"mfrac": " {0}/{1}", "msup": "{0}^{1}", "msub": "{0}_{1}", "msubsup": "{0}_{1}^{2} "}
_MATHML |= {"munder": "{0}_{1} ", "munderover": "{0}_{1}^{2} ", "mroot": "{0}^(1/{1})"}
_FORMS = _MATHML | {"f": " {0}/{1}", "sSup": "{0}^{1}", "sSub": "{0}_{1}", "func": "{0} {1}"}
_FORMS |= {"sSubSup": "{0}_{1}^{2}", "limLow": "{0}_{1} ", "limUpp": "{0}^{1} "}
_JOINTS = {"mtr": ", ", "mr": ", ", "mtable": "; ", "m": "; ", "eqArr": "; "}
MATHML = (*_MATHML, "mrow", "msqrt", "mtable", "mtr")


def linear(tag: str, parts: Sequence[str], signs: Mapping[str, str] = {}) -> str:
    """One element, from the text of its children. `signs` are Word's properties for it."""
    terms = [_term(part.strip()) for part in parts] + [""] * 3
    if tag == "d":
        inside = signs.get("sepChr", "|").join(map(str.strip, parts))
        return signs.get("begChr", "(") + inside + signs.get("endChr", ")")
    if tag == "nary":
        bounds = "".join(sign + term for sign, term in zip("_^", terms, strict=False) if term)
        return f"{signs.get('chr', '∫')}{bounds} {terms[2]}"
    if tag == "rad" and terms[0] and terms[1]:
        return f"{terms[1]}^(1/{terms[0]})"
    if tag in ("rad", "msqrt"):
        return "√" + _term("".join(parts))
    if tag == "f" and signs.get("type") == "noBar":
        return " choose ".join(terms[:2])
    if tag in ("acc", "bar"):
        return terms[0] + signs.get("chr", "\u0302" if tag == "acc" else "\u0305")
    return _FORMS[tag].format(*terms) if tag in _FORMS else _JOINTS.get(tag, "").join(parts)


def raised(text: str) -> str:
    """A superscript. Only figures are marked: 10^6 is not 106, but 1st is 1st."""
    return f"^{text}" if re.fullmatch(r"[-−+]?\d+[.,;]?\s*", text) else text


def _term(text: str) -> str:
    return text if re.fullmatch(r"[\d.]*|[^\W\d]+|.|\([^()]*\)", text) else f"({text})"
