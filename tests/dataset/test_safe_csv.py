import csv
import io

import numpy as np
import pyarrow as pa
import pytest

from wuglab.dataset.safe_csv import encode_safe_csv


def test_formula_escaping_applies_to_text_and_not_to_numbers():
    table = pa.table(
        {"=sum": ["-en", "@a", 'a,"b"\n', "ж"], "n": [-1.5, np.nan, None, 2], "ok": [True, False, None, True]}
    )
    assert list(csv.reader(io.StringIO(encode_safe_csv(table).decode()))) == [
        ["'=sum", "n", "ok"],
        ["'-en", "-1.5", "true"],
        ["'@a", "", "false"],
        ['a,"b"\n', "", ""],
        ["ж", "2", "true"],
    ]
    assert encode_safe_csv(table[:2]) + encode_safe_csv(table[2:], header=False) == encode_safe_csv(table)


@pytest.mark.parametrize("header", [True, False])
def test_empty_chunks_add_no_rows(header):
    table = pa.table({"n": [1, 2], "text": ["a", "b"]})
    chunked_table = pa.concat_tables([table[:0], table, table[:0], table])
    header_line = b"n,text\n" if header else b""
    assert encode_safe_csv(chunked_table, header=header) == header_line + b'1,"a"\n2,"b"\n' * 2
    assert encode_safe_csv(table[:0], header=header) == header_line
