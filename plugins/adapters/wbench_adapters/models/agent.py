"""The base class of an agent that asks a model. Its libraries are imported only when one is to be asked."""

import abc
import contextlib
import functools
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, ClassVar

import attrs

import wbench
from wbench_adapters.models.options import ModelOptions

if TYPE_CHECKING:
    from wbench_adapters.models.client import Client


@attrs.frozen(kw_only=True)
class ModelAgent(ModelOptions):
    """An agent with `--model`, `--base-url` and every option of a model. A subclass writes `play_with`.

    Attributes:
        offers_tools: Whether it sends a game's tools to the model, so that `check` tries a request with one.
    """

    packages: ClassVar[tuple[str, ...]] = (
        "pydantic-ai-slim",
        "genai-prices",
        "anthropic",
        "openai",
        "google-genai",
    )

    offers_tools: ClassVar[bool] = False

    @abc.abstractmethod
    async def play_with(self, client: "Client", seat: wbench.Seat) -> None:
        """Play one episode. All episodes of a run share the client."""

    @property
    def model_label(self) -> str:
        """The model with its effort."""
        return f"{self.model} ({self.reasoning_effort})" if self.reasoning_effort else self.model

    @property
    def label(self) -> str:
        return f"{self.name}: {self.model_label}"

    def check(self, game: wbench.Game) -> None:
        """The key is not needed yet: a dry run has none, and on a cluster only the workers do."""
        endpoint = self.endpoint
        wbench.require_extra("llm", "pydantic_ai")
        if endpoint.provider == "bedrock":
            wbench.require_extra("bedrock", "boto3")
        from wbench_adapters.models.settings_check import check_settings

        check_settings(self, with_tools=self.offers_tools and game.style.replies == "tools")

    @contextlib.asynccontextmanager
    async def connect(self, game: wbench.Game) -> AsyncIterator["Client"]:
        """A client for one run, for a subclass that writes its own `open`."""
        self.check(game)  # On a cluster's worker too, where it loads the SDK before a clock starts.
        from wbench_adapters.models.client import Client
        from wbench_adapters.models.server import Server
        from wbench_adapters.models.transport import Connections

        async with Connections(self) as http:
            server = Server(self.endpoint, http)
            await server.find_its_slots(self.requests_at_once)
            yield Client(self, http, server)

    @contextlib.asynccontextmanager
    async def open(self, game: wbench.Game) -> AsyncIterator[wbench.Play]:
        async with self.connect(game) as client:
            yield functools.partial(self.play_with, client)

    async def play(self, seat: wbench.Seat) -> None:
        async with self.open(seat.game) as play:
            await play(seat)
