"""Fuzzing with corrupted tables and studies, which must be accepted or rejected with an `InputError`.

python -m tests.support.fuzzing SECONDS [FIRST_SEED]
"""

import io
import itertools
import json
import random
import sys
import time
import traceback
import zipfile
from collections import Counter
from contextlib import suppress

from tests.support.languages import make_dataset, make_regular_dataset
from tests.support.table_files import HEADER, generate_rows, serialise_in_random_format
from wuglab.dataset.dataset import Dataset
from wuglab.dataset.diagnostics import diagnose_dataset
from wuglab.dataset.metadata import About
from wuglab.dataset.tables import parse_table, read_parallel_files, read_table, write_table
from wuglab.definition.documents import read_document
from wuglab.definition.read_options import Pair, ReadOptions
from wuglab.definition.ready_studies import READY_STUDIES
from wuglab.definition.references import resolve_references
from wuglab.definition.study import Study
from wuglab.errors import InputError
from wuglab.plan.planner import build_plan

FRAGMENTS = [
    *"\t,;\"\n\r #=\0:-[]{}&*!|>%'\\",
    "\ufeff",
    "\u200b",
    "\u0301",
    "\u2028",
    "\x85",
    "\x1a",
    "\u00a0",
]
FRAGMENTS += [
    "lemma",
    "form",
    "frequency",
    "length",
    "1,234",
    "0.5",
    "1e999",
    "²",
    "9" * 30,
    "\t" * 300,
    '""',
]
FRAGMENTS += [
    "&a ",
    "*a",
    "<<: ",
    "!!binary ",
    "!!set ",
    "!!float ",
    "? ",
    "---\n",
    '"\\ud800"',
    "\n  ",
    ": ",
]
VALUES = [None, True, 0, -1, 1, 2, 0.5, 1e300, 2**70, "", " ", "all", "toy", "test", "length", "gap", "\0"]
VALUES += [[], [[]], [None], ["lemma"], {}, {"min": 1}, {"file": "x"}, {"source": "x"}, {"train": "toy"}]
VALUES += ["\ud800", "lemma=a,b", {"": ""}, "lstm-quick", 10**400]
KEYS = [
    "columns",
    "encoding",
    "symbols",
    "sheet",
    "tags",
    "where",
    "by",
    "classes",
    "seeds",
    "splits",
    "from",
]
SMALL_STUDY = {
    "name": "s",
    "architectures": {"a": {"preset": "lstm-quick", "options": {"dropout": 0.1, "hidden_size": 32}}},
    "languages": {
        "drawn": {
            "dataset": "toy",
            "where": {"length": {"max": 20}},
            "splits": {"count": 1, "train": 20, "dev": 0, "test": 0.2, "unit": "family"},
            "classes": {"rules": [{"name": "en", "add": ["en"]}]},
            "probes": {"p": {"from": "test", "features": ""}, "g": {"dataset": "few", "kind": "gap"}},
        },
        "fixed": {"dataset": {"train": "toy", "test": "few"}, "seeds": 2, "by": ["length"]},
    },
}
STUDY_WITH_FILES = SMALL_STUDY | {
    "languages": {
        "a": {"dataset": {"file": "a.csv", "columns": {"lemma": "Verb"}, "symbols": "spaces"}},
        "b": {"dataset": {"train": {"source": "s", "target": "t"}, "test": "x", "encoding": "koi8-r"}},
    }
}
READY_STUDY_FILES = [path.read_bytes() for path in READY_STUDIES.values()]
TOY_DATASETS = {"toy": make_regular_dataset(), "few": make_dataset("few", lemma=["wug"], form=["wugs"])}


def corrupt_bytes(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 4, 12])):
        start = rng.randint(0, len(data))
        end = start + rng.choice([0, 0, 1, 1, 5, 40, 10_000])
        copy_offset = rng.randint(0, len(data))
        copied_bytes = data[copy_offset : copy_offset + 30]
        fragment = rng.choice(FRAGMENTS).encode()
        replacements = [b"", fragment, fragment, fragment, rng.randbytes(1), copied_bytes]
        data[start:end] = rng.choice(replacements)
    return bytes(data)


def corrupt_zip_member(data, rng):
    """Return the zip file `data` with a valid container and one corrupted member."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as original, zipfile.ZipFile(buffer, "w") as corrupted:
        content_names = ["xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"]
        corrupted_name = rng.choice(original.namelist() + content_names * 4)
        for name in original.namelist():
            content = original.read(name)
            corrupted.writestr(name, corrupt_bytes(content, rng) if name == corrupted_name else content)
    return buffer.getvalue()


def mutate_document(value, rng):
    """Return `value` with one nested value replaced, added or removed."""
    if not isinstance(value, dict) or not value or rng.random() < 0.1:
        return rng.choice(VALUES)
    key = rng.choice(KEYS) if rng.random() < 0.1 else rng.choice(list(value))
    other_entries = {name: child for name, child in value.items() if name != key}
    return (
        other_entries if rng.random() < 0.1 else other_entries | {key: mutate_document(value.get(key), rng)}
    )


def assert_upload_round_trips(table, symbol_mode):
    dataset = Dataset.from_table("t", table.rows, About(symbols=symbol_mode), table.notes)
    # Raises if a diagnostic contains a lone surrogate.
    "".join(diagnose_dataset(dataset)).encode()
    assert (dataset.rows["lemma"] != "").all()
    try:
        reparsed_rows = read_table(write_table(dataset.rows).encode(), name="t")
    except InputError as error:
        raise AssertionError(f"the server would reject what the client read: {error}") from error
    assert Dataset.from_table("t", reparsed_rows, dataset.metadata).id == dataset.id


def fuzz_table(rng):
    rows = generate_rows(rng, 8)
    data, options = serialise_in_random_format(rows, rng)
    if rng.random() < 0.3:
        lines = [[*HEADER, "frequency", "note"], *([*row, "12", "x y"] for row in rows)]
        data, options = "\n".join(map(rng.choice("\t,").join, lines)).encode(), {}
    preserve_container = data.startswith(b"PK") and rng.random() < 0.8
    data = corrupt_zip_member(data, rng) if preserve_container else corrupt_bytes(data, rng)
    table = parse_table(data, name="t", options=ReadOptions.parse_input(options))
    assert_upload_round_trips(table, rng.choice(["characters", "spaces"]))


def fuzz_pair(rng):
    rows = generate_rows(rng, 8)
    files = {
        "t.src": "".join(f"{' '.join(lemma)} {tags.replace(';', ' ')}\n" for lemma, _, tags in rows).encode(),
        "t.tgt": "".join(f"{' '.join(form)}\n" for _, form, _ in rows).encode(),
    }
    corrupted_name = rng.choice(list(files))
    files[corrupted_name] = corrupt_bytes(files[corrupted_name], rng)
    assert_upload_round_trips(
        *read_parallel_files(files, Pair(source="", symbols=rng.choice([None, "characters"])))
    )


def fuzz_study(rng):
    if rng.random() < 0.4:
        study_files = [*READY_STUDY_FILES, json.dumps(SMALL_STUDY, indent=1).encode()]
        data = corrupt_bytes(rng.choice(study_files), rng)
    else:
        document = mutate_document(rng.choice([SMALL_STUDY, SMALL_STUDY, STUDY_WITH_FILES]), rng)
        data = json.dumps(document).encode()
    parsed = Study.parse_input(read_document(data, name="s"))
    assert (
        Study.parse_input(json.loads(json.dumps(parsed.to_document(), ensure_ascii=False).encode())) == parsed
    )
    resolved = resolve_references(parsed, lambda reference, _: "few" if reference == "few" else "toy")
    if resolved.run_count < 10:
        build_plan(resolved, TOY_DATASETS.__getitem__)


def run_fuzz_case(seed):
    """Return the target and outcome of case `seed`. Raise on any error but a well-formed `InputError`."""
    rng = random.Random(seed)
    target = rng.choice([fuzz_table] * 3 + [fuzz_pair] + [fuzz_study] * 3)
    target_name = target.__name__.removeprefix("fuzz_")
    try:
        target(rng)
    except InputError as error:
        message = str(error)
        assert 5 < len(message.encode()) < 20_000, message
        assert target is fuzz_study or message.startswith(("t:", "t,", "t.src", "t.tgt")), message
        return f"{target_name} rejected"
    return f"{target_name} accepted"


def main(duration_seconds, first_seed=0):
    outcomes, max_seconds, deadline = Counter(), 0, time.monotonic() + duration_seconds
    with suppress(KeyboardInterrupt):
        for seed in itertools.count(first_seed):
            if (start := time.monotonic()) > deadline:
                break
            try:
                outcomes[run_fuzz_case(seed)] += 1
            except Exception:
                outcomes["FAILED"] += 1
                print(f"seed {seed}: {traceback.format_exc(limit=-2)}")
            max_seconds = max(max_seconds, time.monotonic() - start)
    print(f"{outcomes.total()} cases, the slowest {max_seconds:.2f} s: {dict(sorted(outcomes.items()))}")
    return bool(outcomes["FAILED"])


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
