"""Time and peak memory of loading a large UniMorph-style file, with one process per measurement.

    python -m benchmarks.tables [--rows 250000 500000 1000000] [--steps load show add] [--format tsv]

`add` uploads to the server that `wuglab` is configured for, and runs only if listed in --steps.
"""

import argparse
import csv
import itertools
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import xlsxwriter

LOAD_SCRIPT = """
import sys
from wuglab.dataset.sources import read_dataset_file
from wuglab.definition.read_options import File
read_dataset_file(File(file=sys.argv[1])).id
"""
COMMAND_BY_STEP = {
    "load": [sys.executable, "-c", LOAD_SCRIPT],
    "show": [sys.executable, "-m", "wuglab_cli", "data", "show"],
    "add": [sys.executable, "-m", "wuglab_cli", "data", "add"],
}


def generate_paradigm_rows() -> Iterator[tuple[str, str, str]]:
    """Yield an infinite sequence of rows: random Cyrillic nouns with twelve cells per paradigm."""
    rng = random.Random(1)
    cells = [
        f"N;{case};{number}" for case in ("NOM", "GEN", "DAT", "ACC", "INS", "ESS") for number in ("SG", "PL")
    ]
    endings = ["", "ы", "а", "ов", "у", "ам", "а", "ов", "ом", "ами", "е", "ах"]
    while True:
        stem = "".join(rng.choices("абвгдеёжзийклмнопрстуфхцчшщыэюя", k=rng.randint(6, 14)))
        yield from ((stem, stem + ending, cell) for ending, cell in zip(endings, cells, strict=True))


def write_table_file(path: Path, row_count: int) -> None:
    rows = itertools.islice(generate_paradigm_rows(), row_count)
    if path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path, {"constant_memory": True}) as workbook:
            sheet = workbook.add_worksheet()
            for row_index, row in enumerate(rows):
                sheet.write_row(row_index, 0, row)
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        csv_options = {"quoting": csv.QUOTE_ALL} if path.suffix == ".csv" else {"delimiter": "\t"}
        csv.writer(file, **csv_options).writerows(rows)


def measure_command(command: list[str]) -> tuple[float, float]:
    """Run `command`, and return its wall-clock time in seconds and its peak RSS in megabytes."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        assert process.stderr
        stderr = process.stderr.read().decode()
        _, wait_status, usage = os.wait4(process.pid, 0)
    if wait_status:
        sys.exit(stderr)
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[12, 250_000, 500_000, 1_000_000])
    parser.add_argument("--steps", choices=COMMAND_BY_STEP, nargs="+", default=["load", "show"])
    parser.add_argument("--format", choices=["tsv", "csv", "xlsx"], default="tsv")
    arguments = parser.parse_args()
    print("| Rows | File | " + " | ".join(arguments.steps) + " |")
    with tempfile.TemporaryDirectory() as directory:
        for row_count in arguments.rows:
            write_table_file(path := Path(directory, f"benchmark-{row_count}.{arguments.format}"), row_count)
            measurements = [
                "{:.1f} s, {:.0f} MB".format(*measure_command([*COMMAND_BY_STEP[step], str(path)]))
                for step in arguments.steps
            ]
            print(
                f"| {row_count:,} | {path.stat().st_size / 1e6:.0f} MB | {' | '.join(measurements)} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
