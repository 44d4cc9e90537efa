"""Copy results/STUDY/results.json to replication/STUDY/, without its per-word records.

python -m replication.summarise STUDY
"""

import json
import sys
from functools import cache
from pathlib import Path
from typing import Any

from wuglab.analyses.results import Results

REPLICATION_DIRECTORY = Path(__file__).parent
OMITTED_TABLES = (
    *("findings", "mistakes", "candidates", "rules"),
    *("distributions", "curves", "confusion", "balance"),
)
TABLE_4_LEMMAS = ("бузить", "голосить", "грезить", "зудеть")


@cache
def load_summary(study_name: str) -> Results:
    return Results.model_validate_json((REPLICATION_DIRECTORY / study_name / "results.json").read_bytes())


def format_summary(results: dict[str, Any]) -> str:
    """Return the retained part of `results` as JSON, with one record per line."""
    entries = []
    for name, value in results.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            lines = (_format_record(record) for record in value if _is_retained(name, record))
            text = "[\n" + ",\n".join(lines) + "\n]"
        else:
            text = json.dumps(value, ensure_ascii=False)
        entries.append(f'"{name}": {text}')
    return "{\n" + ",\n".join(entries) + "\n}\n"


def _is_retained(table_name: str, record: dict[str, Any]) -> bool:
    if table_name == "gap_forms":
        return record["probe"] == "gaps" and record["lemma"] in TABLE_4_LEMMAS
    if table_name == "breakdowns":
        return record["column"] in ("regularity", "features", "seen_family")
    if table_name in ("classes", "measures"):
        return record["set"] == "test"
    if table_name == "correlations":
        return record["set"] in ("test", "wugs") and record["measure"] != "spearman_class_mass"
    return table_name not in OMITTED_TABLES and record.get("column") != "lemma"


def _format_record(record: dict[str, Any]) -> str:
    """Return `record` as compact JSON, with floats rounded to six significant digits."""
    # `unmatched` lists words from the paper's gap list, which we have no licence to redistribute.
    record = record | {"unmatched": ""} if "unmatched" in record else record
    rounded = {
        key: float(f"{value:.6g}") if isinstance(value, float) else value for key, value in record.items()
    }
    return json.dumps(rounded, ensure_ascii=False, separators=(",", ":"))


def main() -> None:
    [study_name] = sys.argv[1:]
    results = json.loads(Path("results", study_name, "results.json").read_bytes())
    if not results["complete"]:
        sys.exit(f"{study_name} has unfinished runs")
    output_directory = REPLICATION_DIRECTORY / study_name
    output_directory.mkdir(exist_ok=True)
    (output_directory / "results.json").write_text(format_summary(results), "utf-8")


if __name__ == "__main__":
    main()
