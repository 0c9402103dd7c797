import pytest

from wbench_tis100.formats.save import SaveFormat

INDEX = "84/5/9/c|Cheater||\n84/5/9|First/Second||CN\n160/4/6|Third||\n"


@pytest.mark.parametrize(
    ("name", "index", "author"),
    [
        ("10981.84-5-9.txt", INDEX, "First/Second"),
        ("10981.84-5-9.txt", "\ufeff" + INDEX.replace("\n", "\r\n"), "First/Second"),
        ("NEXUS.00.526.6.84-5-9-c.txt", INDEX, "Cheater"),
        ("10981.85-5-9.txt", INDEX, ""),
        ("10981.0.txt", INDEX, ""),
        ("10981.84-5-9.txt", "no index", ""),
        ("10981.84-5-9.txt", None, ""),
    ],
)
def test_the_author_comes_from_the_index_beside_a_save(tmp_path, name, index, author):
    if index is not None:
        (tmp_path / "solutions.psv").write_bytes(index.encode())
    assert SaveFormat().author("", tmp_path / name) == author
