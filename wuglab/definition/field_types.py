"""Validated field types of a study's definition."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag

from wuglab.probes.keys import wrap_in_list

MAX_CURVE_POINTS = 20


def _validate_printable_name(name: str) -> str:
    if not name.strip() or not name.isprintable():
        raise ValueError("a name is one line of printable text")
    return name


def _convert_bool_to_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value


def _validate_set_size(value: Any) -> Any:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if not is_number or value < 0 or (isinstance(value, float) and not value < 1):
        raise ValueError("give a share below 1, such as 0.8, or a whole number of rows")
    return value


def _normalise_set_sizes(sizes: list[float]) -> list[float]:
    if len(set(map(type, sizes))) > 1:
        raise ValueError("give the sizes all as shares or all as numbers of rows")
    return sorted(set(sizes))


def _get_train_size_tag(value: Any) -> str:
    return "<list>" if isinstance(value, list | tuple) else "<plain>"


def _validate_sample_size(value: Any) -> Any:
    if value != "all" and (type(value) is not int or value < 0):
        raise ValueError("give a number of words, or all")
    return value


PrintableName = Annotated[str, Field(max_length=80), AfterValidator(_validate_printable_name)]
CellValues = Annotated[
    list[Annotated[str, BeforeValidator(_convert_bool_to_text)]], BeforeValidator(wrap_in_list)
]
SetSize = Annotated[int | float, BeforeValidator(_validate_set_size)]
"""A row count (int) or a share of the rows (float)."""
_SetSizes = Annotated[
    list[SetSize], Field(min_length=1, max_length=MAX_CURVE_POINTS), AfterValidator(_normalise_set_sizes)
]
TrainSize = Annotated[
    Annotated[SetSize, Tag("<plain>")] | Annotated[_SetSizes, Tag("<list>")],
    Discriminator(_get_train_size_tag),
]
SampleSize = Annotated[int | Literal["all"], BeforeValidator(_validate_sample_size)]
TrainingShares = Annotated[
    list[Annotated[float, Field(gt=0, le=1)]],
    BeforeValidator(wrap_in_list),
    Field(max_length=MAX_CURVE_POINTS),
]
