"""What every game must do. Most checks take playthroughs by its baseline. Each raises if it fails."""

import contextlib
import json
import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from wbench._authoring.playthrough import Playthrough, moves, require
from wbench._contract.errors import EpisodeOver, IllegalSolution
from wbench._contract.frontier import covers
from wbench._contract.game import Game, load_suite, verify_text
from wbench._contract.records import Checks, Puzzle, Verdict, score_fault
from wbench._contract.results import Result
from wbench._contract.search import Start
from wbench._episode.episode import Episode
from wbench._episode.events import Event, Turn
from wbench._registry import registry

_ODD_TEXTS = ("", " \n", "\x00<&>\u202e", "9" * 5000, "-1 0.5 (,)")
_ODD_NUMBERS = (0, -1, 1, 10**20, -(10**20))
_MAX_SCHEMA_DEPTH = 6
_SEARCH_STEPS = 5_000


def puzzles(game: Game, suite: str | Path | None) -> None:
    loaded = list(load_suite(game, suite))
    require(loaded == list(load_suite(game, suite)), "Its puzzles differ from one load to the next.")
    for puzzle in loaded:
        data = dict(puzzle.data)
        require(json.loads(json.dumps(data)) == data, f"{puzzle.id}'s data is not plain JSON.")
        reference = game.reference_for(puzzle)
        for score in (*reference.frontier, *reference.known) if reference else ():
            fault = score_fault(score, game.objectives)
            require(not fault, f"{puzzle.id} has a point of reference, but {fault}")


def declaration(game: Game, plays: Sequence[Playthrough]) -> None:
    require(game.objectives, "It declares no objectives.")
    require(game.configure(json.loads(json.dumps(game.options()))) == game, "Its options change in JSON.")
    require(pickle.loads(pickle.dumps(plays[0].spec)) == plays[0].spec, "It changes when it is pickled.")


def baseline(game: Game, plays: Sequence[Playthrough]) -> None:
    for result in (each.outcome.result for each in plays):
        require(result.error is None, f"{result.puzzle} ended in an error: {result.error}")
    require(any(each.outcome.files for each in plays), "It saved no solution, so little else is checked.")


def tool_schemas(game: Game, plays: Sequence[Playthrough]) -> None:
    tools = Episode(plays[0].spec).tools
    require(tools, "The session has no method marked @wbench.tool.")
    for tool in tools:
        require(tool.description, f"The tool {tool.name} has no docstring.")
    if game.style.replies == "text":
        shape = [(tool.name, list(tool.parameters["properties"])) for tool in tools]
        require(shape == [("reply", ["text"])], "A game played by text has the one tool reply(text).")


def seeded_repeats(game: Game, plays: Sequence[Playthrough]) -> None:
    for each in plays:
        require(
            _continued(each, 0) == each.moves, f"The same calls on {each.spec.puzzle.id} went another way."
        )


def rebuilding(game: Game, plays: Sequence[Playthrough]) -> None:
    for each in plays:
        calls = [index for index, event in enumerate(each.events) if event.kind == "call"]
        for cut in {calls[len(calls) // 2], calls[-1], calls[-1] + 1} if calls else ():
            require(_continued(each, cut) == each.moves, f"{each.spec.puzzle.id} differs once it is rebuilt.")


def bad_arguments(game: Game, plays: Sequence[Playthrough]) -> None:
    spec = plays[0].spec
    for tool in Episode(spec).tools:
        for arguments in _odd_values(tool.parameters, tool.parameters.get("$defs", {})):
            episode = Episode(spec)
            try:
                episode.call(tool.name, arguments)
                error = episode.judge().result.error
            except Exception as bug:
                error = f"{type(bug).__name__}: {bug}"
            require(
                not error, f"{tool.name}({str(arguments)[:80]}) must raise BadMove or work. It met {error}"
            )


def format_round_trips(game: Game, plays: Sequence[Playthrough]) -> None:
    for each in plays:
        puzzle = each.spec.puzzle
        for text in (saved["text"] for saved in each.saved):
            solution = game.format.read(text, puzzle)
            require(game.format.write(solution, puzzle) == text, "A solution changes when read and written.")
            as_file = game.format.to_bytes(text)
            require(game.format.from_bytes(as_file) == text, "A solution changes on its way through a file.")
        for format in registry().formats(game):
            for text in _ODD_TEXTS:
                verify_text(game, puzzle, text, Checks(quick=True), format)
                with contextlib.suppress(IllegalSolution):
                    format.from_bytes(text.encode())


def saved_scores(game: Game, plays: Sequence[Playthrough]) -> None:
    names = {objective.name for objective in game.objectives}
    for each in plays:
        final = {each.outcome.files[s.file]: s.verdict for s in each.outcome.result.submissions}
        for saved in each.saved:
            told, verdict = saved["verdict"], final.get(saved["text"])
            if verdict is None:  # An earlier solution with the same key was judged in its place.
                verdict = verify_text(game, each.spec.puzzle, saved["text"], Checks(quick=True))
            require(verdict.reason != "bug", verdict.message)
            afresh = verdict.status, verdict.score
            require(afresh == (told["status"], told["score"]), f"Saved as {told['score']}, but is {afresh}.")
            if verdict.status == "passed":
                require(set(verdict.score or ()) == names, f"A pass must score {sorted(names)}.")


def reward_range(game: Game, plays: Sequence[Playthrough]) -> None:
    low, high = game.reward_range
    for each in plays:
        for reward in (each.outcome.result.reward, game.reward(each.spec.puzzle, [])):
            require(low <= reward <= high, f"The reward {reward} is outside {game.reward_range}.")


def scorers(game: Game, plays: Sequence[Playthrough]) -> None:
    installed = registry().scorers(game)
    declared = {metric.name for scorer in installed for metric in scorer.metrics(game)}
    require(declared >= set(game.ranking), f"No scorer gives all of the ranking, {game.ranking}.")
    for each in plays:
        puzzle = each.spec.puzzle
        for result in (each.outcome.result, Result(episode=each.spec.id, puzzle=puzzle.id)):
            for scorer in installed:
                given = {
                    *scorer.score_episode(game, puzzle, result),
                    *scorer.score_puzzle(game, puzzle, [result]),
                }
                require(given <= declared, f"{scorer.name} gives {sorted(given - declared)} undeclared.")


def search(game: Game, plays: Sequence[Playthrough]) -> None:
    for each in plays:
        puzzle, result = each.spec.puzzle, each.outcome.result
        starts = [
            Start(game.format.read(each.outcome.files[submission.file], puzzle), submission.verdict)
            for submission in result.submissions
            if submission.verdict.status == "passed"
        ]
        if any(start.verdict.can_be_new for start in starts):
            _check_search(game, puzzle, starts)


def checks_for(game: Game) -> list[Callable[[Game, Sequence[Playthrough]], None]]:
    return [*_CHECKS, search] if game.has_search else list(_CHECKS)


_CHECKS = (
    declaration,
    baseline,
    tool_schemas,
    seeded_repeats,
    rebuilding,
    bad_arguments,
    format_round_trips,
    saved_scores,
    reward_range,
    scorers,
)


def _check_search(game: Game, puzzle: Puzzle, starts: Sequence[Start]) -> None:
    searches = [game.start_search(puzzle, starts, 1, ()) for _ in range(2)]
    for each in searches:
        left = _SEARCH_STEPS
        while left > 0 and (tried := each.advance(left)):
            require(tried <= left, f"Asked for {left} steps, its search took {tried}.")
            left -= tried
    texts = [[game.format.write(find.solution, puzzle) for find in each.finds()] for each in searches]
    require(texts[0] == texts[1], f"The same seed finds other solutions to {puzzle.id}.")
    finds, clean = list(searches[0].finds()), [s.verdict.score or {} for s in starts if s.verdict.can_be_new]
    for find, text in zip(finds, texts[0], strict=True):
        verdict = verify_text(game, puzzle, text, Checks(quick=True))
        require(
            verdict.score == find.score,
            f"A find claims {find.score}, and is {verdict.score or verdict.status}.",
        )
        require(find.sources and set(find.sources) <= set(range(len(starts))), "A find must name its starts.")
        rivals = [*clean, *(other.score for other in finds if other is not find)]
        require(not any(covers(r, find.score, game.objectives) for r in rivals), "A find is no improvement.")
    if finds:
        searches[0].refute(finds[0], Verdict("failed"))
        left_over = [game.format.write(find.solution, puzzle) for find in searches[0].finds()]
        require(texts[0][0] not in left_over, "A find stays after it is refuted.")


def _continued(original: Playthrough, cut: int) -> list[Any]:
    """Rebuild from the first events, and make the rest of the calls."""
    events: list[Event] = list(original.events[:cut])
    episode = Episode(original.spec, events.append, events=original.events[:cut])
    for event in original.events[cut:]:
        with contextlib.suppress(EpisodeOver):
            if event.kind == "call":
                episode.call(event.data["tool"], event.data["arguments"])
            elif event.kind == "turn":
                episode.log_turn(Turn())
    episode.end(original.outcome.result.ending)
    return moves(events)


def _odd_values(schema: Mapping[str, Any], definitions: Mapping[str, Any], depth: int = 0) -> Iterator[Any]:
    """Five values of the schema's shape that a game is unlikely to expect."""
    if "$ref" in schema and depth < _MAX_SCHEMA_DEPTH:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    schema = next(iter(schema.get("anyOf", ())), schema)

    def each_of(schemas: Sequence[Mapping[str, Any]]) -> Iterator[list[Any]]:
        columns = [_odd_values(part, definitions, depth + 1) for part in schemas]
        return ([next(column) for column in columns] for _ in _ODD_TEXTS)

    if "enum" in schema:
        yield from (schema["enum"] * len(_ODD_TEXTS))[: len(_ODD_TEXTS)]
    elif "properties" in schema:
        fields = schema["properties"]
        yield from (dict(zip(fields, row, strict=True)) for row in each_of(list(fields.values())))
    elif "prefixItems" in schema:
        yield from each_of(schema["prefixItems"])
    elif schema.get("type") == "array":
        yield from (row * count for count, row in enumerate(each_of([schema.get("items", {})])))
    else:
        yield from _ODD_NUMBERS if schema.get("type") in ("integer", "number", "boolean") else _ODD_TEXTS
