from pathlib import Path

import pytest

from wbench import UsageError
from wbench.kit import column_names, list_columns, parse_number, read_columns


def read(tmp_path, text, **options):
    path = tmp_path / "table.csv"
    path.write_bytes(text.encode())
    return list(read_columns(path, ["puzzle_id", "score"], ["note"], **options))


@pytest.mark.parametrize(
    "text",
    [
        "puzzle_id,score\na b,1\n",
        "\ufeffScore;Puzzle ID;\r\n1; a  b ;\r\n;;\r\n",
        'Results, of May\n\npuzzle_id\tscore\n"a\xa0b"\t1\npuzzle_id\tscore\n',
        "puzzle_id | score\na b | 1",
    ],
)
def test_a_table_as_people_save_it_reads_as_a_clean_one(tmp_path, text):
    assert [cells for _, cells in read(tmp_path, text)] == [["a b", "1", ""]]


def test_rows_keep_their_line_numbers_and_optional_columns(tmp_path):
    text = 'Title\nnote,puzzle_id,score\n"two\nlines",a,1\n,b\n'
    assert read(tmp_path, text) == [(3, ["a", "1", "two lines"]), (5, ["b", "", ""])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "It is empty"),
        ("puzzle_id,points\n", "no column 'score'. Its columns: puzzle_id, points"),
        ("puzzle_id,score,score\n", "2 columns named 'score'"),
        ("puzzle_id,score\na,1,5\n", "line 2: There are 3 cells under 2"),
        ('puzzle_id,score\n"a,1\nb,2\n', "line 2: A quote is opened"),
        (f"puzzle_id,score\n{'a' * 1001},1\n", "1,000 characters"),
        ("a" * 2001, "2,000 bytes"),
    ],
)
def test_a_broken_table_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        read(tmp_path, text, max_bytes=2000)


def test_rows_that_are_already_split_need_no_file():
    rows = [(1, ["Title"]), (2, ["A", "B"]), (4, [" x ", "1,5"])]
    assert list(read_columns(Path("book.xlsx"), ["b", "a"], rows=iter(rows))) == [(4, ["1,5", "x"])]
    assert list_columns(Path("book.xlsx"), rows=rows) == "Its columns: A, B."
    assert column_names(Path("book.xlsx"), ["title"], rows=rows) == ["Title"]


def test_numbers():
    texts = ["1,5", "\N{MINUS SIGN}2", "1e2", "1e999", "nan", "1_0", ""]
    assert list(map(parse_number, texts)) == [1.5, -2, 100, None, None, None, None]
