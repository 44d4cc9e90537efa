"""English past tenses, and the nonce verbs of Albright & Hayes (2003) with speakers' ratings."""

from dataclasses import replace

from wuglab.languages.base import BuiltinLanguage, Download
from wuglab.languages.english.readers import read_nonce_verbs, read_rated_pasts

_NONCE_VERBS = Download(
    url="https://raw.githubusercontent.com/colincwilson/mingen/"
    "2c97f989cb1429839a62b4d2734a29afefb46c78/albrighthayes2003/Wug_ipa.tsv",
    sha256="d6585d97c02e854a02d3049a44b54e1692e6a38702d22609ba23ffa8fcb2becf",
    relative_path="albright-hayes2003/Wug_ipa.tsv",
    read_rows=read_nonce_verbs,
)

ENGLISH = BuiltinLanguage(
    name="english",
    bundled_dataset_names=("en-past",),
    downloads={
        "en-wugs": _NONCE_VERBS,
        "en-wugs-albright2003": replace(_NONCE_VERBS, read_rows=read_rated_pasts),
    },
)
