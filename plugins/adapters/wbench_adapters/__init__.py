"""Agents, executors and bridges that work with every game. Each imports its library only when used."""

import typer

import wbench
from wbench_adapters.dask_executor import DaskExecutor


@wbench.hookimpl
def wbench_agents() -> list[type[wbench.Agent]]:
    return []


@wbench.hookimpl
def wbench_executors() -> list[type[wbench.Executor]]:
    return [DaskExecutor]


@wbench.hookimpl
def wbench_commands() -> list[typer.Typer]:
    return []
