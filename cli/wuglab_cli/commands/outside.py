"""The `wuglab outside` commands."""

import io
import zipfile
from pathlib import Path
from typing import Annotated

import typer

from wuglab.client.connection import open_client
from wuglab.formatting import format_count
from wuglab_cli import terminal
from wuglab_cli.commands.options import ColumnsOption, EncodingOption, SheetOption, StudyIdArgument
lazy from wuglab.dataset.sources import read_table_bytes
lazy from wuglab.definition.read_options import ReadOptions
lazy from wuglab.score.outside.uploads import Upload, read_prediction_files

app = typer.Typer(help="Compare a model that was trained elsewhere.", no_args_is_help=True)

ModelNameArgument = Annotated[str, typer.Argument(help="The model's name among the study's architectures.")]


@app.command("splits")
def save_splits(
    study_id: StudyIdArgument,
    output_directory: Annotated[
        Path | None, typer.Option("--out", file_okay=False, help="By default study-<ID>-splits.")
    ] = None,
) -> None:
    """Save a study's splits and probes as SIGMORPHON files."""
    with open_client() as client:
        response = client.send_request("GET", f"/v1/studies/{study_id}/splits.zip")
    output_directory = output_directory or Path(f"study-{study_id}-splits")
    with zipfile.ZipFile(io.BytesIO(response.content)) as archive:
        archive.extractall(output_directory)
        file_count = format_count(len(archive.namelist()), "file")
    terminal.print_stdout(f"Wrote {file_count} to {output_directory}. Answer those that end in .test.")


@app.command("add")
def add_predictions(
    study_id: StudyIdArgument,
    name: ModelNameArgument,
    files: Annotated[
        list[Path], typer.Argument(help="Lemma, predicted form, features, maybe log probability.")
    ],
    language: Annotated[str | None, typer.Option(help="If neither a file's name nor its rows say.")] = None,
    split: Annotated[int | None, typer.Option(help="Likewise.")] = None,
    seed: int = 1,
    take: Annotated[str | None, typer.Option(help="Of files with several architectures, the one.")] = None,
    columns: ColumnsOption = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
) -> None:
    """Add its predictions to a study as one more architecture."""
    upload = Upload.parse_input(
        {"architecture": name, "language": language, "split": split, "seed": seed, "take": take}
    )
    read_options = ReadOptions.parse_input(
        {"columns": columns, "encoding": encoding or "utf-8", "sheet": sheet}
    )
    rows, diagnostics = read_prediction_files(
        {str(path): read_table_bytes(path) for path in files}, read_options
    )
    with open_client() as client:
        added = client.add_predictions(study_id, rows, upload)
    for diagnostic in [*diagnostics, *added.notes]:
        terminal.print_stderr(diagnostic)
    terminal.print_stdout(
        f"Added {format_count(added.runs, 'run')} of {name}."
        f" Next: wuglab watch {study_id} && wuglab report {study_id}"
    )


@app.command("remove")
def remove_predictions(study_id: StudyIdArgument, name: ModelNameArgument) -> None:
    """Take its predictions out of the study again."""
    with open_client() as client:
        client.remove_predictions(study_id, name)
    terminal.print_stdout(f"Removed {name}. Next: wuglab watch {study_id} && wuglab report {study_id}")
