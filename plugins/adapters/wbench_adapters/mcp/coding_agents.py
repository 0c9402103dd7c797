"""The agents `codex` and `gemini-cli`. Each program gets a home of its own, and never the key."""

import abc
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import attrs

from wbench import Game, Seat, UsageError, option, require_extra
from wbench_adapters.mcp.agents import ProgramAgent, find_program, split_words
from wbench_adapters.mcp.process import SECRET_NAME
from wbench_adapters.mcp.services import EPISODE_PROMPT
from wbench_adapters.models.endpoint import NO_KEY, Endpoint, find_endpoint
from wbench_adapters.models.options import Effort, PricedModel

if TYPE_CHECKING:
    from wbench_adapters.models.pricing import Meter

_SETTING_PREFIXES = ("CODEX_", "OPENAI_", "GEMINI_", "GOOGLE_")
_PATIENCE_SECONDS = 86_400  # A program's own timeouts would count wbench's delays against its model.


@attrs.frozen(kw_only=True)
class CodingAgent(PricedModel, ProgramAgent):
    """A maker's own program, whose requests to its model go through a relay that meters them."""

    packages = ("mcp", "genai-prices")
    files_per_job = 10  # As for any program, with the relay's socket and connections.
    provider: ClassVar[str]
    key_variables: ClassVar[tuple[str, ...]]
    executable: ClassVar[str]
    npm_package: ClassVar[str]
    has_own_sandbox: ClassVar[bool] = False

    model: str = option("", "The model's name.")
    flags: str = option("", "More flags for the program.")

    @abc.abstractmethod
    def set_up(self, home: Path, mcp_url: str, relay_url: str) -> tuple[list[str], dict[str, str]]:
        """Write its settings, and give its arguments and its variables."""

    @property
    def endpoint(self) -> Endpoint:
        name = self.model.removeprefix(f"{self.provider}:")
        if not name.strip() or (":" in self.model and name == self.model and not self.base_url):
            raise UsageError(f"The agent {self.name} needs a model of {self.provider}: --model NAME.")
        endpoint = find_endpoint(f"{self.provider}:{name}", self.base_url, self.key_variable)
        return endpoint if self.key_variable else attrs.evolve(endpoint, key_variables=self.key_variables)

    @property
    def label(self) -> str:
        return self.label_ or f"{self.name}: {self.endpoint.model_name}"

    def check(self, game: Game) -> None:
        super().check(game)
        require_extra("llm", "pydantic_ai")
        split_words(self.flags)
        self.new_meter()
        self._program()

    async def play(self, seat: Seat) -> None:
        with seat.paused():
            from wbench_adapters.mcp.relay import relaying

        async with (
            self.stage(seat, is_metered=True) as stage,
            relaying(seat, self.endpoint, self.meter_of) as relay_url,
        ):
            home, temporary = stage.folder / "home", stage.folder / "tmp"
            home.mkdir()
            temporary.mkdir()
            arguments, variables = self.set_up(home, stage.url, relay_url)
            words = [self._program(), *arguments, *split_words(self.flags)]
            environment = self._inherited() | {"TMPDIR": str(temporary)} | variables
            await stage.run(words, stage.scratch, environment, nests_a_sandbox=self.has_own_sandbox)

    def _program(self) -> str:
        return find_program(self.executable, f"Install it: npm install -g {self.npm_package}")

    def meter_of(self, model_name: str) -> "Meter":
        """A program may ask a second model, to which the user's prices do not apply."""
        if model_name == self.endpoint.model_name:
            return self.new_meter()
        model = f"{self.provider}:{model_name}"
        return type(self)(model=model, base_url=self.base_url, sandbox=False).new_meter()

    def _inherited(self) -> dict[str, str]:
        """Without secrets, which its model could read, or the user's settings for it."""
        kept = {
            name: value
            for name, value in os.environ.items()
            if not (
                SECRET_NAME.search(name) or name.startswith(_SETTING_PREFIXES) or name == self.key_variable
            )
        }
        past_proxy = ",".join(filter(None, [kept.get("no_proxy") or kept.get("NO_PROXY"), "127.0.0.1"]))
        return kept | {"no_proxy": past_proxy, "NO_PROXY": past_proxy}


@attrs.frozen(kw_only=True)
class Codex(CodingAgent):
    """OpenAI's Codex CLI, with its tokens and cost recorded."""

    name = "codex"
    provider = "openai"
    key_variables = ("OPENAI_API_KEY", "CODEX_API_KEY")
    executable = "codex"
    npm_package = "@openai/codex"
    has_own_sandbox = True

    reasoning_effort: Effort | None = option(None, "How hard the model thinks. By default, as Codex chooses.")

    @property
    def label(self) -> str:
        effort = f" ({self.reasoning_effort})" if self.reasoning_effort and not self.label_ else ""
        return super().label + effort

    def set_up(self, home: Path, mcp_url: str, relay_url: str) -> tuple[list[str], dict[str, str]]:
        settings = {
            "model": self.endpoint.model_name,
            "model_reasoning_effort": self.reasoning_effort,
            "model_provider": "wbench",
            "model_providers.wbench.name": "OpenAI",  # By this name it knows what the server can do.
            "model_providers.wbench.base_url": relay_url,
            "model_providers.wbench.stream_idle_timeout_ms": _PATIENCE_SECONDS * 1000,
            "mcp_servers.wbench.url": mcp_url,
            "mcp_servers.wbench.required": True,
            "mcp_servers.wbench.default_tools_approval_mode": "approve",
            "mcp_servers.wbench.startup_timeout_sec": _PATIENCE_SECONDS,
            "mcp_servers.wbench.tool_timeout_sec": _PATIENCE_SECONDS,
            "approval_policy": "never",
            "sandbox_mode": "workspace-write",
            "sandbox_workspace_write.exclude_slash_tmp": True,
            "web_search": "disabled",
            "skills.include_instructions": False,  # The user's own are found outside its home.
            "features.plugins": False,
            "features.image_generation": False,
            "analytics.enabled": False,
        }
        (home / "config.toml").write_text(_toml(settings), encoding="utf-8")
        return ["exec", "--skip-git-repo-check", "--ephemeral", EPISODE_PROMPT], {"CODEX_HOME": str(home)}


@attrs.frozen(kw_only=True)
class GeminiCli(CodingAgent):
    """Google's Gemini CLI, with its tokens and cost recorded."""

    name = "gemini-cli"
    provider = "google"
    key_variables = ("GEMINI_API_KEY", "GOOGLE_API_KEY")
    executable = "gemini"
    npm_package = "@google/gemini-cli"

    def set_up(self, home: Path, mcp_url: str, relay_url: str) -> tuple[list[str], dict[str, str]]:
        settings = {
            "mcpServers": {"wbench": {"url": mcp_url, "trust": True, "timeout": _PATIENCE_SECONDS * 1000}},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
            "advanced": {"ignoreLocalEnv": True},
        }
        no_web = {"toolName": ["google_web_search", "web_fetch"], "decision": "deny", "priority": 999}
        policies = home / ".gemini" / "policies"
        policies.mkdir(parents=True)
        (policies / "wbench.toml").write_text(f"[[rule]]\n{_toml(no_web)}")
        (home / ".gemini" / "settings.json").write_text(json.dumps(settings))
        return ["--model", self.endpoint.model_name, "--prompt", EPISODE_PROMPT], {
            "GEMINI_CLI_HOME": str(home),
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_API_KEY": NO_KEY,
            "GOOGLE_GEMINI_BASE_URL": relay_url,
        }


def _toml(settings: Mapping[str, object]) -> str:
    """Texts, numbers, truth values and their lists are written as in JSON."""
    given = {key: value for key, value in settings.items() if value is not None}
    return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in given.items())
