"""The HTTP API, with a module for each resource. A route parses the request and calls an operation.

Each route sets `operation_id`, because generated clients depend on it and the default follows the function's name.
A route's docstring is its description in the OpenAPI document.
"""
