"""Human-readable formatting of counts, lists, durations and ranges."""

from collections.abc import Iterable, Sequence


def format_count(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def format_list(parts: Sequence[str]) -> str:
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else "".join(parts)


def format_duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60} h {minutes % 60} min"


def format_number_range(noun: str, numbers: Iterable[int]) -> str:
    """Return `noun` with `numbers`, as in "split 3", "splits 1–4" or "splits 1, 3"."""
    values = sorted(set(numbers))
    if len(values) == 1:
        return f"{noun} {values[0]}"
    if values[-1] - values[0] == len(values) - 1:
        return f"{noun}s {values[0]}–{values[-1]}"
    return f"{noun}s {', '.join(map(str, values))}"
