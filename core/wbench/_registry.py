"""What is installed. A broken plugin is named in a warning, and the others work."""

import functools
import importlib.metadata
import inspect
import logging
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import pluggy

from wbench import hookspecs
from wbench._contract.errors import UsageError, unknown
from wbench._contract.formats import SolutionFormat
from wbench._contract.game import Game
from wbench._contract.scorer import Scorer
from wbench._episode.agent import Agent
from wbench._episode.events import Event
from wbench._episode.executor import Executor, LocalExecutor
from wbench._episode.spec import EpisodeSpec
from wbench._scoring.basic import BestScorer, SolvedScorer
from wbench._scoring.pareto import ParetoGame, ParetoScorer, are_costs

if TYPE_CHECKING:
    import typer

_Item = TypeVar("_Item")
_log = logging.getLogger("wbench")
_HOOKS = [name for name in vars(hookspecs) if name.startswith("wbench_")]
# The core's one agent is loaded as any plugin is, so that it may use the registry.
_REPLAY = importlib.metadata.EntryPoint("wbench", "wbench._solutions.replay", "wbench")


class Registry:
    """The plugins' contributions. A list of them is built on first use, and again after a change."""

    def __init__(self) -> None:
        self._manager = pluggy.PluginManager("wbench")
        self._manager.add_hookspecs(hookspecs)
        self._collected: dict[str, list[Any]] = {}
        self._failed_observers: set[str] = set()
        self.versions: dict[str, str] = {}

    def register(self, plugin: object, name: str) -> None:
        """Add a plugin that has no entry point, such as a class in a notebook or a test."""
        for attribute in dir(plugin):
            member = getattr(plugin, attribute)
            options = self._manager.parse_hookimpl_opts(plugin, attribute)
            hook = (options and options.get("specname")) or attribute
            if options is not None and hook not in _HOOKS and not options.get("optionalhook"):
                raise UsageError(unknown("hook", hook, _HOOKS))
            if options is None and hook.startswith("wbench_") and inspect.isroutine(member):
                raise UsageError(f"{attribute} lacks the decorator @wbench.hookimpl.")
        self._manager.register(plugin, name)
        self._collected.clear()

    def unregister(self, name: str) -> None:
        """Remove a plugin by the name that it was registered under."""
        self._manager.unregister(name=name)
        self._collected.clear()

    def plugin_names(self) -> list[str]:
        return [name for name, _ in self._manager.list_name_plugin()]

    def games(self) -> dict[str, type[Game]]:
        """The installed games, by name."""
        games = self._collect("wbench_games", Game, lambda game: [game.name])
        return {game.name: game for game in games}

    def game(self, name: str) -> type[Game]:
        """A game by its name, or `UsageError`."""
        return _named("game", name, self.games())

    def agents(self, game: str | None = None) -> list[type[Agent]]:
        """All agents, or those that play a game."""
        agents = self._collect("wbench_agents", Agent, _names_by_game)
        return [agent for agent in agents if game is None or not agent.games or game in agent.games]

    def agent(self, name: str, game: str) -> type[Agent]:
        """A game's own agent goes before one of the same name for all games."""
        agents = {agent.name: agent for agent in sorted(self.agents(game), key=lambda a: bool(a.games))}
        return _named(f"{game} agent", name, agents)

    def executors(self) -> dict[str, type[Executor]]:
        """The installed executors, by name."""
        executors = self._collect("wbench_executors", Executor, lambda executor: [executor.name])
        return {executor.name: executor for executor in [*executors, LocalExecutor]}

    def executor(self, name: str) -> type[Executor]:
        """An executor by its name, or `UsageError`."""
        return _named("executor", name, self.executors())

    def formats(self, game: Game) -> list[SolutionFormat]:
        """A game's formats, its own first."""
        formats = self._collect("wbench_solution_formats", SolutionFormat, lambda f: [(f.game, f.name)])
        return [game.format, *(f for f in formats if f.game == game.name and f.name != game.format.name)]

    def scorers(self, game: Game) -> list[Scorer]:
        """Those for all games come first, so that a game's own can replace their metrics."""
        scorers = self._collect("wbench_scorers", Scorer, _names_by_game)
        general = [scorer for scorer in scorers if not scorer.games]
        own = [scorer for scorer in scorers if game.name in scorer.games]
        if isinstance(game, ParetoGame) and not any(isinstance(each, ParetoScorer) for each in own):
            own.insert(0, ParetoScorer())
        has_own_measure = not all(isinstance(scorer, ParetoScorer) for scorer in own)
        return [SolvedScorer(), BestScorer(has_own_measure), *general, *own]

    def commands(self, taken: Iterable[str]) -> list["typer.Typer"]:
        import typer

        def names(app: typer.Typer) -> list[Hashable]:
            if isinstance(app.info.name, str):
                return [app.info.name]
            return [c.name or getattr(c.callback, "__name__", "") for c in app.registered_commands]

        return self._collect("wbench_commands", typer.Typer, names, taken)

    def notify(self, spec: EpisodeSpec, event: Event) -> None:
        """Show an event to each observer. One that raises is named once, and never ends a run."""
        arguments = {"spec": spec, "event": event}
        for hook in self._manager.hook.wbench_on_event.get_hookimpls():
            try:
                hook.function(*(arguments[name] for name in hook.argnames))
            except Exception as error:
                if hook.plugin_name not in self._failed_observers:
                    self._failed_observers.add(hook.plugin_name)
                    _warn(hook.plugin_name, "failed in wbench_on_event", error)

    def _collect(
        self, hook: str, kind: type, names: Callable[[Any], list[Hashable]], taken: Iterable[str] = ()
    ) -> list[Any]:
        if hook in self._collected:
            return self._collected[hook]
        collected: list[Any] = []
        owners: dict[Hashable, str] = dict.fromkeys(taken, "wbench")
        for implementation in getattr(self._manager.hook, hook).get_hookimpls():
            plugin = implementation.plugin_name
            try:
                items = [(item, names(_checked(item, kind))) for item in implementation.function() or ()]
            except Exception as error:
                _warn(plugin, f"failed in {hook}", error)
                continue
            for item, keys in items:
                if clash := next((key for key in keys if key in owners), None):
                    _log.warning("Plugin %r repeats the name %r of %r.", plugin, clash, owners[clash])
                else:
                    owners.update(dict.fromkeys(keys, plugin))
                    collected.append(item)
        self._collected[hook] = collected
        return collected


@functools.cache
def registry() -> Registry:
    """The registry of this process, with every plugin of the entry-point group `wbench`."""
    loaded = Registry()
    own = importlib.metadata.distribution("wbench")
    loaded.versions["wbench"] = version = own.version
    bundled = own.entry_points.select(group="wbench")
    outside = {entry for entry in importlib.metadata.entry_points(group="wbench") if entry not in bundled}
    # Bundled plugins go first, so that theirs is the name that holds in a clash.
    for entry in [_REPLAY, *bundled, *sorted(outside, key=lambda entry: (entry.name, entry.value))]:
        try:
            if entry in outside and entry.dist:
                _require_version(entry.dist, version)
                loaded.versions[entry.dist.name] = entry.dist.version
            loaded.register(entry.load(), entry.name)
        except (Exception, SystemExit) as error:
            _warn(entry.name, "was not loaded", error)
    return loaded


def configured_game(game: str | Game, options: Mapping[str, Any] | None = None) -> Game:
    if isinstance(game, str):
        return registry().game(game).configure(options or {})
    return game.with_options(options or {})


def _require_version(distribution: importlib.metadata.Distribution, version: str) -> None:
    from packaging.requirements import Requirement

    for needed in map(Requirement, distribution.requires or ()):
        if needed.name == "wbench" and not needed.marker and not needed.specifier.contains(version, True):
            raise UsageError(f"It needs wbench{needed.specifier}, and this is {version}.")


def _names_by_game(item: Any) -> list[Hashable]:
    return [(game, item.name) for game in item.games] or [item.name]


def _checked(item: Any, kind: type) -> Any:
    wants_class = kind in (Game, Agent, Executor)
    if not (isinstance(item, type) and issubclass(item, kind) if wants_class else isinstance(item, kind)):
        raise UsageError(f"{item!r} is no {'subclass' if wants_class else 'instance'} of {kind.__name__}.")
    missing = sorted(getattr(item, "__abstractmethods__", ()))
    if kind is Game:
        if item.suites and item.puzzles is Game.puzzles:
            missing.insert(0, "puzzles")
        missing += [name for name in ("name", "objectives") if not hasattr(item, name)]
    if missing:
        raise UsageError(f"{item.__name__} does not define {', '.join(missing)}.")
    if kind is Game and issubclass(item, ParetoGame) and not are_costs(item.objectives):
        raise UsageError(f"{item.__name__} is a ParetoGame, so none of its objectives is higher_is_better.")
    return item


def _named(kind: str, name: str, known: dict[str, _Item]) -> _Item:
    if name not in known:
        raise UsageError(unknown(kind, name, known))
    return known[name]


def _warn(plugin: str, what: str, error: BaseException) -> None:
    cause = error if isinstance(error, UsageError) else f"{type(error).__name__}: {error}"
    _log.warning("Plugin %r %s. %s", plugin, what, " ".join(str(cause).split()))
