"""One agent on one task, on this machine. Any harness but the task set's own plays over MCP."""

import contextlib

import verifiers.v1 as vf

from wbench_adapters.mcp.server import serve_http
from wbench_adapters.mcp.services import EPISODE_PROMPT, EpisodeService
from wbench_adapters.verifiers.harness import ChatHarness
from wbench_adapters.verifiers.taskset import GameTask


class GameEnvConfig(vf.EnvConfig):
    agent: vf.AgentConfig = vf.AgentConfig(runtime=vf.SubprocessConfig())
    """The player. Its runtime is local, where the default of verifiers is a hosted sandbox."""


class GameEnv(vf.Env[GameEnvConfig]):
    async def run(self, task: GameTask, agents: vf.Agents) -> None:
        if isinstance(agents.agent.harness, ChatHarness):
            await agents.agent.run(task)
            return
        async with contextlib.AsyncExitStack() as servers:
            await agents.agent.run(ServedTask(task, servers))


class _EpisodeTools(vf.Toolset[vf.ToolsetConfig]):
    TOOL_PREFIX = "wbench"


class ServedTask(GameTask):
    """One rollout's task, whose episode is served from this process for as long as `servers` is open."""

    def __init__(self, task: GameTask, servers: contextlib.AsyncExitStack) -> None:
        prompts = {"prompt": EPISODE_PROMPT, "system_prompt": None}
        super().__init__(task.data.model_copy(update=prompts), task.config)
        self._servers = servers
        self._url = ""

    async def setup(self, trace: vf.Trace, runtime: vf.Runtime) -> None:
        await super().setup(trace, runtime)
        self._url = await self._servers.enter_async_context(serve_http(EpisodeService(trace.state.seat)))

    def toolsets(self, config: vf.TaskConfig) -> list[vf.Toolset]:
        return [_EpisodeTools(vf.ToolsetConfig(url=self._url))] if self._url else []
