"""Readers of Albright & Hayes's `Wug_ipa.tsv`, which has one row per nonce verb and candidate past."""

lazy import pandas as pd

from wuglab.languages.base import ReaderContext


def parse_wug_table(content: bytes, context: ReaderContext) -> pd.DataFrame:
    """Return the table in `content` with its original columns."""
    _comment_line, _, table = content.partition(b"\n")
    return context.parse_table(table)


def read_nonce_verbs(content: bytes, context: ReaderContext) -> pd.DataFrame:
    verbs = parse_wug_table(content, context).drop_duplicates("lemma")
    return pd.DataFrame(
        {
            "lemma": verbs["lemma_ipa"],
            "family": verbs["lemma"],
            "spelling": verbs["lemma"],
            "island": verbs["lemma_type"],
        }
    )


def read_rated_pasts(content: bytes, context: ReaderContext) -> pd.DataFrame:
    columns = {"lemma_ipa": "lemma", "past_ipa": "form", "mean_rating": "rating", "production_prob": "share"}
    return parse_wug_table(content, context)[list(columns)].rename(columns=columns)
