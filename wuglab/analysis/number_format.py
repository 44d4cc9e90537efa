"""Number formats for findings and report tables."""

from collections.abc import Callable

type NumberFormatter = Callable[[float], str]

UNDEFINED_TEXT = "undefined"


def format_decimal(value: float, decimal_places: int = 2, *, signed: bool = False) -> str:
    # Adding zero turns -0.0 into 0.0.
    value = round(value, decimal_places) + 0.0
    return f"{value:{'+' if signed and value else ''},.{decimal_places}f}".replace("-", "−")


def format_three_decimals(value: float) -> str:
    return format_decimal(value, 3)


def format_signed_three_decimals(value: float) -> str:
    return format_decimal(value, 3, signed=True)


def format_percent(value: float) -> str:
    return format_decimal(100 * value, 1)


def format_percentage_points(value: float) -> str:
    return format_decimal(100 * value, 1, signed=True)


def format_count_value(value: float) -> str:
    return format_decimal(value, 0 if value == round(value) or value >= 100 else 1)


def format_p_value(value: float) -> str:
    if value < 0.001:
        return "< 0.001"
    # Rounding must not move `value` across the significance level.
    return "0.049" if 0.049 < value < 0.05 else format_decimal(value, 3)


def format_estimate(
    value: float | None, low: float | None, high: float | None, formatter: NumberFormatter, unit: str = ""
) -> str:
    if value is None:
        return UNDEFINED_TEXT
    interval = "" if low is None or high is None else f" [{formatter(low)}, {formatter(high)}]"
    return formatter(value) + unit + interval
