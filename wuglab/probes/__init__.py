"""Probe kinds. To add one, subclass `base.ProbeKind` in a new module and list it in `registry.PROBE_KINDS`."""
