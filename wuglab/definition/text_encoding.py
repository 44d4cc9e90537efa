"""Decoding a file's bytes."""

import webencodings

from wuglab.errors import InputError


def decode_text(data: bytes, *, name: str, encoding: str = "utf-8") -> str:
    """Decode `data` by its byte-order mark, or else as `encoding`. Error messages start with `name`."""
    try:
        return str(webencodings.decode(data, encoding, errors="strict")[0])
    except LookupError, UnicodeEncodeError:
        raise InputError(f"{name}: unknown encoding {encoding!r}") from None
    except UnicodeDecodeError as error:
        valid_prefix = error.object[: error.start].decode(errors="replace")
        line_number = max(valid_prefix.count("\n"), valid_prefix.count("\r")) + 1
        raise InputError(
            f"{name}, line {line_number}: this is not {encoding} text; "
            "save it as UTF-8, or name its `encoding`, such as windows-1252"
        ) from None
