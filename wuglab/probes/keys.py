"""The base class and field types with which a probe kind declares its definition keys."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict


def wrap_in_list(value: Any) -> Any:
    """Return `[value]`, unless `value` is already a list or tuple."""
    return value if isinstance(value, list | tuple) else [value]


def _format_selector(column: Any) -> Any:
    """Return the column name for `{ending: 2}`, `{ending: [a, b]}` or `{tag: PST}`, and other values unchanged."""
    if not isinstance(column, dict) or len(column) != 1:
        return column
    [(name, value)] = column.items()
    if name == "tag" or type(value) is int:
        return f"{name}:{value}"
    return f"{name}={'|'.join(map(str, wrap_in_list(value)))}"


Columns = Annotated[list[Annotated[str, BeforeValidator(_format_selector)]], BeforeValidator(wrap_in_list)]


class ProbeKeys(BaseModel):
    """The keys that one kind adds to a probe's definition.

    `Probe` inherits the fields of every registered kind, so a field needs a default and a unique name.
    Attribute docstrings become descriptions in the JSON Schema.
    """

    model_config = ConfigDict(use_attribute_docstrings=True)
