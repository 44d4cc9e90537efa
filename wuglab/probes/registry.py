"""The registered probe kinds."""

from typing import Any

from wuglab.probes.base import ProbeKind
from wuglab.probes.gap.kind import GapProbeKind
from wuglab.probes.plain import PlainProbeKind

PROBE_KINDS: dict[str, ProbeKind[Any]] = {kind.name: kind for kind in (PlainProbeKind(), GapProbeKind())}
DEFAULT_PROBE_KIND_NAME = PlainProbeKind.name
