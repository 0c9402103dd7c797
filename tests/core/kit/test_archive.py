import pytest

from wbench import Objective, UsageError
from wbench.kit import Record, read_records, record_frontier

OBJECTIVES = (Objective("cycles"), Objective("size"))


def test_records_keep_their_flags_and_holders(tmp_path):
    path = tmp_path / "solutions.psv"
    path.write_bytes("\ufeff1,200/3|Zoë|link|\r\n\r\n9/9/BP| b\x1b |\r\n10/9\r\n11/9|c\r\n10/9|d".encode())
    records = read_records(path, OBJECTIVES)
    assert records[:2] == [
        Record({"cycles": 1200, "size": 3}, "", "Zoë"),
        Record({"cycles": 9, "size": 9}, "BP", "b\\x1b"),
    ]
    clean = [record for record in records if not record.flags]
    assert record_frontier(clean, OBJECTIVES) == [records[2], records[0]]


@pytest.mark.parametrize("line", ["1/2/3|a", "1|a", "1,2/3|a", "1.5/2", "<<<<<<< HEAD", "9" * 5000 + "/1"])
def test_a_line_without_a_score_is_named(tmp_path, line):
    path = tmp_path / "solutions.psv"
    path.write_text(f"1/2|a\n{line}\n")
    with pytest.raises(UsageError, match=r"line 2: .* cycles/size"):
        read_records(path, OBJECTIVES)
