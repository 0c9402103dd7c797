"""The task set `wbench-verifiers`. verifiers finds a task set only in a top-level package of its name."""

from wbench_adapters.verifiers.env import GameEnv
from wbench_adapters.verifiers.harness import ChatHarness
from wbench_adapters.verifiers.taskset import GameTaskset, GameTasksetConfig

__all__ = ["ChatHarness", "GameEnv", "GameTaskset", "GameTasksetConfig"]
