"""Write a release's stored data to tests/release/VERSION.tar.xz, using that release's own `wuglab` command.

python scripts/make_release_fixture.py PATH/TO/RELEASE/VENV/bin/wuglab

It drives the release by its command line and HTTP API alone, so the release can run on another Python version.
"""

import argparse
import json
import os
import random
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import httpx

from wuglab_cli.stack import servers
from wuglab_cli.stack.up import is_database_reachable
from wuglab_cli.supervisor import Supervisor
from wuglab_db.database import Database

FIXTURES_DIRECTORY = Path(__file__).parents[1] / "tests" / "release"
TIMEOUT_SECONDS = 300
DOWNLOADS = ("results", "predictions.csv", "nbest.csv", "stages.csv", "report.html", "splits.zip")

NETWORK_OPTIONS = {"hidden_size": 16, "word_vec_size": 8, "batch_size": 16, "warmup_steps": 50}
FINISHED_STUDY = {
    "name": "finished",
    "architectures": {
        "rnn": {"preset": "lstm-quick", "options": NETWORK_OPTIONS | {"train_steps": 400}},
        "rules": "affix-rules",
    },
    "languages": {
        "toy": {
            "dataset": "words.tsv",
            "splits": {"count": 3},
            "decode_train": 5,
            "evaluate_at": [0.5],
            "by": ["final"],
            "probes": {
                "gaps": {"dataset": "gaps.tsv", "kind": "gap", "match": ["final"], "controls": 2},
                "wugs": {"dataset": "wugs.tsv", "humans": "humans.tsv"},
            },
        }
    },
}
UNFINISHED_STUDY = {
    "name": "unfinished",
    "architectures": {"rnn": {"preset": "lstm-quick", "options": NETWORK_OPTIONS | {"train_steps": 2000}}},
    "languages": {"toy": {"dataset": "words.tsv", "splits": {"count": 1}, "decode_train": 5}},
}


def write_inputs(directory: Path) -> None:
    """Write both studies and their tables. The language and its speakers' answers are synthetic."""
    generator = random.Random(1)
    lemmas = list(
        dict.fromkeys(
            "".join(map(generator.choice, ["bdgv", "aeiö", "bdgv", "aeiö", "pkmn"])) for _ in range(240)
        )
    )
    gaps, wugs, words = lemmas[:6], lemmas[6:14], lemmas[14:]
    suffixes = {lemma: "en" if lemma[-1] in "mn" else "s" for lemma in words} | dict.fromkeys(
        words[::6], "er"
    )
    tables = {
        "words.tsv": [
            ("lemma", "form", "features", "final"),
            *((lemma, lemma + suffix, "N;PL", lemma[-1]) for lemma, suffix in suffixes.items()),
        ],
        "gaps.tsv": [("lemma", "features", "final"), *((lemma, "N;PL", lemma[-1]) for lemma in gaps)],
        "wugs.tsv": [("lemma", "features"), *((lemma, "N;PL") for lemma in wugs)],
        "humans.tsv": [
            ("lemma", "form", "count", "rating"),
            *(
                (lemma, lemma + suffix, generator.randint(1, 20), generator.randint(1, 7))
                for lemma in wugs
                for suffix in ("en", "s")
            ),
        ],
    }
    for name, rows in tables.items():
        (directory / name).write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), "utf-8")
    for study in (FINISHED_STUDY, UNFINISHED_STUDY):
        (directory / f"{study['name']}.json").write_text(json.dumps(study, indent=1))


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"the condition was still false after {TIMEOUT_SECONDS} s")
        time.sleep(0.05)


def run_studies(executable: Path, home: Path, output_directory: Path) -> None:
    """Finish study 1 and save its outputs, then interrupt study 2 after a checkpoint and dump the database."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("WUGLAB_")}
    environment |= {"WUGLAB_HOME": str(home), "WUGLAB_CHECKPOINT_SECONDS": "1", "LOGNAME": "owner"}
    inputs = output_directory / "inputs"

    def run_command(*arguments: str | Path) -> None:
        subprocess.run([executable, *arguments], env=environment, cwd=inputs, check=True)

    command = [executable, "up", "--port", "0", "--flower-port", "0", "--slots", "1"]
    with subprocess.Popen(command, env=environment, cwd=inputs) as stack:
        try:
            wait_until(lambda: (home / "client.json").exists() or stack.poll() is not None)
            access = json.loads((home / "client.json").read_text())
            headers = {"Authorization": f"Bearer {access['token']}"}
            client = httpx.Client(base_url=f"{access['url']}/v1/studies", headers=headers, trust_env=False)
            run_command("run", "finished.json", "--out", home / "results")
            run_command("outside", "add", "1", "outside", home / "results/nbest.csv", "--take", "rnn")
            run_command("watch", "1")
            for name in DOWNLOADS:
                content = client.get(f"1/{name}").raise_for_status().content
                (output_directory / "outputs" / name).write_bytes(content)
            run_command("submit", "unfinished.json")
            wait_until(lambda: any(home.glob("store/attempts/*/checkpoint-*")))
        finally:
            stack.terminate()
    dump_database(home / "postgres", output_directory / "database.dump")


def dump_database(data_directory: Path, dump_path: Path) -> None:
    """Dump a stopped stack's database, as docs/lab.md describes."""
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as socket_directory,
        Supervisor(data_directory.parent) as supervisor,
    ):
        Path(socket_directory).chmod(0o711)
        program, url = servers.prepare_postgres(data_directory, Path(socket_directory))
        supervisor.start_programs(program)
        database = Database(url)
        supervisor.wait_until(lambda: is_database_reachable(database), "Postgres")
        with database.begin_transaction() as tx:
            # Worker names contain the host name.
            tx.execute_sql("DELETE FROM worker")
            tx.execute_sql("UPDATE attempt SET worker = 'cpu-1@host'")
        database.engine.dispose()
        pg_dump = Path(program.command[0]).with_name("pg_dump")
        subprocess.run([pg_dump, "--format=custom", "--compress=0", "--file", dump_path, url], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("executable", type=Path, help="the release's wuglab command")
    parser.add_argument("--home", type=Path, help="a new directory in which to keep the WUGLAB_HOME")
    arguments = parser.parse_args()
    executable = arguments.executable.absolute()
    version = subprocess.check_output([executable, "--version"], text=True).split()[-1]
    with tempfile.TemporaryDirectory() as temporary_directory:
        output_directory = Path(temporary_directory, "fixture")
        home = (arguments.home or Path(temporary_directory, "home")).absolute()
        for name in ("inputs", "outputs"):
            (output_directory / name).mkdir(parents=True)
        write_inputs(output_directory / "inputs")
        run_studies(executable, home, output_directory)
        with tarfile.open(FIXTURES_DIRECTORY / f"{version}.tar.xz", "x:xz") as archive:
            archive.add(output_directory, ".")
            for name in ("store", "secrets.json"):
                archive.add(home / name, f"home/{name}")


if __name__ == "__main__":
    main()
