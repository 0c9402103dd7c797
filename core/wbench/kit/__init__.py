"""What the authors of games would otherwise each write. Importing it loads neither numba nor Pillow."""

from wbench.kit._archive import Record, read_records, record_frontier
from wbench.kit._canvas import Canvas
from wbench.kit._generating import Draft, Generated, Generator
from wbench.kit._improving import Improved, Improver
from wbench.kit._isolation import ChildFailed, isolated, thread_seconds
from wbench.kit._kernels import entry, inlined, pasted, routine
from wbench.kit._processes import Stream, Workers
from wbench.kit._reasoning import split_reasoning
from wbench.kit._session import ParetoSession, SearchSession
from wbench.kit._shapes import Box, Group, Label, Line, Polygon, RawSvg, Shape, TextStyle, disc
from wbench.kit._suites import read_puzzle_lines, read_puzzles, shipped_puzzles
from wbench.kit._tables import column_names, list_columns, parse_number, read_columns
from wbench.kit._words import plural

__all__ = [
    "Box",
    "Canvas",
    "ChildFailed",
    "Draft",
    "Generated",
    "Generator",
    "Group",
    "Improved",
    "Improver",
    "Label",
    "Line",
    "ParetoSession",
    "Polygon",
    "RawSvg",
    "Record",
    "SearchSession",
    "Shape",
    "Stream",
    "TextStyle",
    "Workers",
    "column_names",
    "disc",
    "entry",
    "inlined",
    "isolated",
    "list_columns",
    "parse_number",
    "pasted",
    "plural",
    "read_columns",
    "read_puzzle_lines",
    "read_puzzles",
    "read_records",
    "record_frontier",
    "routine",
    "shipped_puzzles",
    "split_reasoning",
    "thread_seconds",
]
