"""The definition keys of a gap probe."""

from pydantic import Field

from wuglab.probes.base import HoldOutUnit
from wuglab.probes.keys import Columns, ProbeKeys

GAP_KIND_NAME = "gap"


class GapKeys(ProbeKeys):
    match: Columns = Field(default_factory=list)
    """The columns on which controls agree with a gap word; by default, the longest ending that enough share."""
    controls: int = Field(default=3, ge=0, le=100)
    """Controls per gap word, with random or fixed splits. With folds, any number but 0 takes them all."""
    margin: float = Field(default=0.05, gt=0, lt=1)
    """The largest difference in confidence that still counts as none."""
    hold_out: HoldOutUnit = "family"
