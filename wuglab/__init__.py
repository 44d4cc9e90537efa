"""Studies, datasets, analysis and the HTTP client. `connect` is imported on first access."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wuglab.client.notebook import connect

__all__ = ["__version__", "connect"]
__version__ = "0.2.0"


def __getattr__(name: str) -> Any:
    if name == "connect":
        from wuglab.client.notebook import connect

        return connect
    raise AttributeError(f"module 'wuglab' has no attribute {name!r}")
