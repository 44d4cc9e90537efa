"""Retrying a call at a fixed interval."""

import time
from collections.abc import Callable

lazy import tenacity


def call_with_retry[T](
    function: Callable[[], T], error_type: type[Exception], *, timeout: float, interval: float
) -> T:
    """Return `function()`, retrying on `error_type` every `interval` seconds; re-raise after `timeout`."""
    deadline = time.monotonic() + timeout
    # The first attempt bypasses tenacity, which imports asyncio and Tornado and would slow every command.
    try:
        return function()
    except error_type:
        if time.monotonic() >= deadline:
            raise
    time.sleep(interval)
    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(error_type),
        stop=tenacity.stop_after_delay(deadline - time.monotonic()),
        wait=tenacity.wait_fixed(interval),
        reraise=True,
    )(function)
