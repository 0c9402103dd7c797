"""Keyless agents. They see what any agent sees, unless a prior says otherwise."""

import abc
import asyncio
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

import attrs

from wbench import Agent, Game, Seat, UsageError, option
from wbench_reaction_lab.game import ReactionLab

if TYPE_CHECKING:
    from wbench_reaction_lab.baselines.optimisers import Optimiser

_PLAIN_MARGIN, _PRIOR_MARGIN = 0.05, 0.02


@attrs.frozen
class _Baseline(Agent):
    games = ("reaction_lab",)

    @property
    def marks(self) -> tuple[str, ...]:
        return ("baseline",)

    @abc.abstractmethod
    def _optimiser(self, sheet: Mapping[str, Any], seat: Seat) -> "Optimiser": ...

    async def play(self, seat: Seat) -> None:
        from wbench_reaction_lab.baselines.optimisers import as_wells

        assert seat.briefing.data
        sheet = seat.briefing.data["sheet"]
        optimiser = await asyncio.to_thread(self._optimiser, sheet, seat)
        for _ in range(sheet["plates"]):
            plate = optimiser.ask()
            if not plate:
                break
            observation = await seat.call("run_plate", {"wells": as_wells(sheet, plate)})
            assert observation.data, observation.text
            for cell, reading in zip(plate, observation.data["readings"], strict=True):
                if reading["yield"] is not None:
                    optimiser.tell(cell, reading["yield"])
        await seat.call("nominate", {"nominations": as_wells(sheet, optimiser.nominations())})


@attrs.frozen
class Random(_Baseline):
    """Random conditions for each reaction, then the best reading. It scores 0 on average."""

    name = "random"

    def _optimiser(self, sheet: Mapping[str, Any], seat: Seat) -> "Optimiser":
        from wbench_reaction_lab.baselines.optimisers import RandomSearch

        return RandomSearch(sheet, seat.seed)


@attrs.frozen
class Greedy(_Baseline):
    """Tries what a linear fit over all reactions ranks best, then nominates the best reading."""

    name = "greedy"

    def _optimiser(self, sheet: Mapping[str, Any], seat: Seat) -> "Optimiser":
        from wbench_reaction_lab.baselines.optimisers import GreedyPooling

        return GreedyPooling(sheet, seat.seed)


@attrs.frozen
class Bayes(_Baseline):
    """The reference optimiser: one Gaussian process over all reactions, with expected improvement."""

    name = "bayes"

    prior: Literal["none", "history", "informed"] = option(
        "none", "history: full screens of other reactions. informed: the simulator's equations (privileged)."
    )

    @property
    def label(self) -> str:
        return self.name if self.prior == "none" else f"{self.name}, {self.prior} prior"

    @property
    def marks(self) -> tuple[str, ...]:
        extra = {"none": (), "history": ("extra data",), "informed": ("privileged",)}
        return ("baseline", *extra[self.prior])

    def check(self, game: Game) -> None:
        if self.prior == "informed" and isinstance(game, ReactionLab) and game.conditions:
            raise UsageError("The informed prior knows only the simulator. On a table, try -a prior=history.")

    def _optimiser(self, sheet: Mapping[str, Any], seat: Seat) -> "Optimiser":
        from wbench_reaction_lab.baselines.beliefs import Menu, history_prior, informed_prior, plain_prior
        from wbench_reaction_lab.baselines.optimisers import BayesianSearch

        menu = Menu.of(sheet)
        if self.prior == "none":
            return BayesianSearch(sheet, seat.seed, plain_prior(menu), _PLAIN_MARGIN)
        if self.prior == "history":
            prior = history_prior(menu, sheet, seat.puzzle, seat.seed)
        else:
            prior = informed_prior(sheet, seat.puzzle, seat.seed)
        return BayesianSearch(sheet, seat.seed, prior, _PRIOR_MARGIN)
