"""How words are divided into symbols. Learners import this, so it uses only Python 3.12's standard library."""

from typing import Literal

SymbolMode = Literal["characters", "spaces"]
"""Whether a symbol is one code point or a whitespace-separated token, such as a phone."""
