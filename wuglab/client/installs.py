"""Checking that an optional extra of the package is installed."""

import json
import shlex
from importlib import metadata
from importlib.util import find_spec
from typing import Literal

from wuglab.errors import WuglabError

type InstallExtra = Literal["server", "worker"]

_REQUIRED_MODULES = {
    "server": ("sqlmodel", "flower", "fastapi"),
    "worker": ("sqlmodel", "flower", "torch", "rattler"),
}


def require_extra(extra: InstallExtra, hint: str = "") -> None:
    """Raise `WuglabError` with a pip command and `hint`, unless `extra` is installed."""
    if not all(map(find_spec, _REQUIRED_MODULES[extra])):
        requirement = shlex.quote(_build_requirement(extra))
        raise WuglabError(f"this needs the {extra} install. Run: pip install {requirement}{hint}")


def _build_requirement(extra: InstallExtra) -> str:
    """Return a pip requirement for `extra`, pinned to the URL that this copy was installed from.

    The bare name could resolve to an unrelated package on the index.
    """
    direct_url = json.loads(metadata.distribution("wuglab").read_text("direct_url.json") or "{}")
    if not direct_url:
        return f"wuglab[{extra}]"
    if vcs_info := direct_url.get("vcs_info"):
        # Older versions of pip reject a repository URL that has no host.
        url = direct_url["url"].replace("file:///", "file://localhost/")
        return f"wuglab[{extra}] @ {vcs_info['vcs']}+{url}@{vcs_info['commit_id']}"
    return f"wuglab[{extra}] @ {direct_url['url']}"
