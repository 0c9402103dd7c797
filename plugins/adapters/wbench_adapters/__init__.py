"""Agents, executors and bridges that work with every game. Each imports its library only when used."""

import typer

import wbench
from wbench_adapters.commands import app as bridge_commands
from wbench_adapters.dask_executor import DaskExecutor
from wbench_adapters.llm.agent import LlmAgent
from wbench_adapters.mcp.agents import Command, McpClient
from wbench_adapters.mcp.coding_agents import Codex, GeminiCli
from wbench_adapters.terminal.agent import Person


@wbench.hookimpl
def wbench_agents() -> list[type[wbench.Agent]]:
    return [LlmAgent, Codex, GeminiCli, Command, McpClient, Person]


@wbench.hookimpl
def wbench_executors() -> list[type[wbench.Executor]]:
    return [DaskExecutor]


@wbench.hookimpl
def wbench_commands() -> list[typer.Typer]:
    return [bridge_commands]
