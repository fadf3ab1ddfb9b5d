"""Any text as ASCII LaTeX that prints it, using only the fonts of a minimal TeX installation."""

import re
import unicodedata

_GREEK = {
    "αβγδεζηθικλμνξπρςστυφχψω": "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi "
    "pi rho varsigma sigma tau upsilon phi chi psi omega",
    "ΓΔΘΛΞΠΣΥΦΨΩ": "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega",
}
_MATHS = {
    **_GREEK,
    "∼×±≤≥≠≈∞→←·ℓ†‡§": "sim times pm leq geq neq approx infty rightarrow leftarrow cdot ell dagger ddagger "
    "mathsection",
}
_LETTERS = {"ßæÆœŒøØłŁıȷ": "ss ae AE oe OE o O l L i j"}

_COMMANDS = {
    **{character: "\\" + character for character in "&%#_{}"},
    **{
        character: template % name
        for template, table in ((r"$\%s$", _MATHS), (r"{\%s}", _LETTERS))
        for characters, names in table.items()
        for character, name in zip(characters, names.split(), strict=True)
    },
    "$": r"$\$$",  # the text dollar needs a bitmap font
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    # A command before these would take them for its star or its optional argument.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "“": "{``}",
    "”": "{''}",
    "‘": "{`}",
    "’": "{'}",
    "–": "{--}",
    "—": "{---}",
    "−": "$-$",
    "⁄": "/",
    "°": r"$^\circ$",
    "¹": "$^1$",
    "²": "$^2$",
    "³": "$^3$",
    "½": r"$\frac{1}{2}$",
    "¼": r"$\frac{1}{4}$",
    "¾": r"$\frac{3}{4}$",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)


def escape(text: str) -> str:
    """Write text as LaTeX. A character that pdflatex cannot print appears as its code point: [U+4E2D]."""
    one_line = " ".join(unicodedata.normalize("NFC", text).split())
    # TeX would join a doubled hyphen or apostrophe into another character.
    pieces = re.split(r"(?<=-)(?=-)|(?<=')(?=')", one_line)
    return "{}".join("".join(map(_character, piece)) for piece in pieces)


def _character(character: str) -> str:
    if _is_known(character):
        return _COMMANDS.get(character, character)
    base, *rest = parts = list(unicodedata.normalize("NFKD", character))
    if base.isascii() and base.isalpha() and len(rest) == 1 and rest[0] in _ACCENTS:
        dotless = base in "ij" and _ACCENTS[rest[0]] not in "dc"
        letter = "\\" + base if dotless else base
        return f"\\{_ACCENTS[rest[0]]}{{{letter}}}"
    if all(map(_is_known, parts)):
        return "".join(map(_character, parts))
    return f"{{[}}U+{ord(character):04X}{{]}}"


def _is_known(character: str) -> bool:
    return character in _COMMANDS or " " <= character <= "~"
