"""`kind: plain`: words that are decoded and scored, with no effect on the splits."""

from wuglab.probes.base import ProbeKind
from wuglab.probes.keys import ProbeKeys


class PlainProbeKind(ProbeKind[ProbeKeys]):
    name = "plain"
