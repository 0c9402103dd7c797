"""Every stream of a graph, in a few tests."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from wbench_tis100.kernel.types import Values
from wbench_tis100.model.graph import Graph, Step
from wbench_tis100.testgen.graphs import draw_tests

Samples: TypeAlias = Values  # By test, step and position in the stream.


def sample(steps: Sequence[Step], seeds: Sequence[int] = range(8)) -> Samples:
    return draw_tests(Graph(tuple(steps), tuple(range(len(steps)))), np.array(seeds, np.int64))
