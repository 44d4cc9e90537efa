"""The service layer that routes and pages call, with a module for each resource.

An operation opens its transactions, returns typed records or file content, and raises `InputError` or an
`OperationError`. It does not depend on HTTP. Before an operation that modifies a study, the caller authorises the
user with `users.require_modify_permission`.
"""
