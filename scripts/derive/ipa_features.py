"""ipa-features: PanPhon's features for IPA's letters and affricates, with at most one diacritic."""

import csv
import unicodedata

from scripts.derive.sources import Row, locate_package_file

TIE_BAR = "\u0361"
TONE_FEATURES = ("hitone", "hireg")


def _load_segments(name: str) -> dict[str, Row]:
    with locate_package_file("panphon", f"panphon/data/{name}.csv").open(encoding="utf-8") as lines:
        return {unicodedata.normalize("NFD", row.pop("ipa")): row for row in csv.DictReader(lines)}


def build_feature_rows() -> list[Row]:
    base_segments, segments = _load_segments("ipa_bases"), _load_segments("ipa_all")
    feature_names = [name for name in segments["a"] if name not in TONE_FEATURES]
    values_by_symbol = {
        symbol.replace(TIE_BAR, ""): "".join(row[name] for name in feature_names)
        for symbol, row in segments.items()
        if symbol in base_segments or symbol[:-1] in base_segments
    }
    return [
        {"symbol": symbol, " ".join(feature_names): values}
        for symbol, values in sorted(values_by_symbol.items())
    ]
