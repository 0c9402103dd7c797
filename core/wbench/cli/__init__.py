"""The `wbench` command, and the parts of it that a plugin's commands can share."""

from wbench.cli._app import build_app, main
from wbench.cli._flags import (
    ExecutorFlag,
    ExecutorOptionsFlag,
    GameFlag,
    GameOptionsFlag,
    JsonFlag,
    LimitFlag,
    MinutesFlag,
    OutFlag,
    PuzzlesFlag,
    RepeatsFlag,
    SeedFlag,
    SuiteFlag,
    ThreadsFlag,
    assignments,
)
from wbench.cli._generating import (
    CountFlag,
    GeneratorSeedFlag,
    LevelFlag,
    SuiteOutFlag,
    WitnessesFlag,
    write_suite,
)
from wbench.cli._output import print_runs
from wbench.cli._progress import progress_bars

__all__ = [
    "CountFlag",
    "ExecutorFlag",
    "ExecutorOptionsFlag",
    "GameFlag",
    "GameOptionsFlag",
    "GeneratorSeedFlag",
    "JsonFlag",
    "LevelFlag",
    "LimitFlag",
    "MinutesFlag",
    "OutFlag",
    "PuzzlesFlag",
    "RepeatsFlag",
    "SeedFlag",
    "SuiteFlag",
    "SuiteOutFlag",
    "ThreadsFlag",
    "WitnessesFlag",
    "assignments",
    "build_app",
    "main",
    "print_runs",
    "progress_bars",
    "write_suite",
]
