"""Any text as ASCII that LaTeX prints as it stands, whatever the engine and font encoding."""

import functools
import re
import unicodedata

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau"
    " upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_MATHEMATICS = {
    **{
        unicodedata.lookup(
            f"GREEK {'SMALL' if name.islower() else 'CAPITAL'} LETTER {name.replace('mbd', 'md')}"
        ): name
        for name in _GREEK.split()
    },
    "\N{MICRO SIGN}": "mu",
    "\N{OHM SIGN}": "Omega",
    "\N{MULTIPLICATION SIGN}": "times",
    **{"±": "pm", "·": "cdot", "≤": "leq", "≥": "geq", "≈": "approx", "→": "to", "∞": "infty"},
}
_CHARACTERS = {
    **{char: f"\\{char}" for char in "#%&_{}"},
    "$": r"\ensuremath{\$}",  # in text it is a bitmap, unless further fonts are installed
    # After the end of a row, these would be read as its options.
    **{char: f"{{{char}}}" for char in "[]*"},
    **{char: f"\\ensuremath{{\\{name}}}" for char, name in _MATHEMATICS.items()},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    **{'"': r"\texttt{\char34}", "`": r"\texttt{\char96}", "°": r"\ensuremath{^\circ}"},
    **{"ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "æ": r"\ae{}", "Æ": r"\AE{}"},
    **{"ł": r"\l{}", "Ł": r"\L{}", "…": r"\dots{}", "\N{MINUS SIGN}": r"\ensuremath{-}"},
    **{"\N{EN DASH}": r"\textendash{}", "\N{EM DASH}": r"\textemdash{}"},
    **{"\N{LEFT SINGLE QUOTATION MARK}": "{`}", "\N{RIGHT SINGLE QUOTATION MARK}": "{'}"},
    **{"\N{LEFT DOUBLE QUOTATION MARK}": "{``}", "\N{RIGHT DOUBLE QUOTATION MARK}": "{''}"},
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_LIGATURE = re.compile(r"([-,'])(?=\1)")


def escape(text: str) -> str:
    """A character that plain LaTeX lacks is written as its code, such as [U+4E2D]."""
    parts = _LIGATURE.sub("\\1\0", unicodedata.normalize("NFC", text).replace("\0", "\ufffd"))
    return r"\kern0pt{}".join("".join(map(_character, part)) for part in parts.split("\0"))


@functools.lru_cache(maxsize=1024)
def _character(char: str) -> str:
    if char in _CHARACTERS:
        return _CHARACTERS[char]
    if char.isspace():
        return " "
    if char.isascii() and char.isprintable():
        return char
    letter, *marks = list(unicodedata.normalize("NFD", char))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return f"{{[}}U+{ord(char):04X}{{]}}"
