"""Whole pictures: a solution and its trace as SVG for people, and a reactor or the map as PNG for models."""

from collections.abc import Iterable, Iterator

from wbench import Image, Trace
from wbench_spacechem.drawing import parts
from wbench_spacechem.drawing.parts import INK, MAP, PAPER, REACTOR, Grid, Spelling
from wbench_spacechem.drawing.sheet import Mark, Panel, Sheet, Tile, Words
from wbench_spacechem.formats.levels import Level
from wbench_spacechem.model.chemistry import Molecule
from wbench_spacechem.model.legality import Factory
from wbench_spacechem.model.naming import name_of, sentence_case
from wbench_spacechem.model.solution import ZONE_SIZE
from wbench_spacechem.play.editing import reactors
from wbench_spacechem.play.run_views import describe_deliveries
from wbench_spacechem.sim import playback
from wbench_spacechem.sim.records import Failure, Snapshot

_CARD = Grid(ZONE_SIZE, ZONE_SIZE, 42, left=14, top=46)
_CARDS_IN_A_ROW = 4

Subject = int | None
"""A reactor by its index among the factory's units, or None for the map."""


def draw(factory: Factory) -> list[Image]:
    """The map if there is one, each reactor, and the puzzle's molecules."""
    pictures = [
        _on_paper(_grid(subject), _still(factory, subject)).svg(_title(factory, subject))
        for subject in _subjects(factory)
    ]
    return [*pictures, _molecule_cards(factory.level).svg("The molecules of the inputs and outputs")]


def trace(factory: Factory, max_frames: int) -> Trace:
    """The start of a run, one frame a cycle, over one board that has the map and every reactor."""
    subjects = _subjects(factory)
    columns = min(len(subjects), 2 if len(subjects) <= 4 else 3)
    corners = [
        (index % columns * REACTOR.width, index // columns * REACTOR.height) for index in range(len(subjects))
    ]
    width, height = columns * REACTOR.width, corners[-1][1] + REACTOR.height

    def arranged(contents: Iterable[Iterable[Mark]]) -> list[Mark]:
        return [Panel(*corner, list(marks)) for corner, marks in zip(corners, contents, strict=True)]

    clip = playback.clip(factory, max_frames - 1, max_frames)
    frames = []
    for now in clip.snapshots:
        outcome = clip.outcome if now is clip.last else None
        failure = outcome.failure if outcome else None
        ending = f" Next: {failure.message}" if failure else f" Passed: {outcome.score}." if outcome else ""
        marks = arranged(_moving(factory, subject, now, failure) for subject in subjects)
        caption = f"After cycle {now.cycle}. {describe_deliveries(factory, now)}{ending}"
        frames.append(Sheet(width, height, marks).svg(caption))
    board = [Tile(0, 0, width, height, PAPER), *arranged(_still(factory, subject) for subject in subjects)]
    return Trace(Sheet(width, height, board).svg(factory.level.name), tuple(frames))


def for_model(factory: Factory, subject: Subject, cycle: int) -> Image:
    """The state after a cycle, with the cells marked where the next one fails."""
    now, failure = playback.clip(factory, cycle, 0).last, playback.failure_after(factory, cycle)
    marks = [*_still(factory, subject, parts.plain_symbol)]
    marks += _moving(factory, subject, now, failure, parts.plain_symbol)
    caption = f"{_title(factory, subject)} {f'after cycle {now.cycle}' if now.cycle else 'at the start'}."
    if subject is not None:
        caption += " The ring is the red waldo and the square the blue; a thick one holds an atom."
        if failure and failure.unit == subject:
            caption += " The next cycle fails at the cells marked with !."
    return _on_paper(_grid(subject), marks).png(caption)


def _subjects(factory: Factory) -> list[Subject]:
    return [*reactors(factory)] if factory.level.is_research else [None, *reactors(factory)]


def _grid(subject: Subject) -> Grid:
    return MAP if subject is None else REACTOR


def _title(factory: Factory, subject: Subject) -> str:
    if subject is None:
        return "The map"
    return sentence_case(name_of(factory.level, factory.units[subject].building))


def _on_paper(size: Grid | Sheet, marks: Iterable[Mark]) -> Sheet:
    return Sheet(size.width, size.height, [Tile(0, 0, size.width, size.height, PAPER), *marks])


def _still(factory: Factory, subject: Subject, spell: Spelling = parts.symbol) -> Iterator[Mark]:
    title = _title(factory, subject)
    return (
        parts.layout(factory, title)
        if subject is None
        else parts.reactor(factory.units[subject], title, spell)
    )


def _moving(
    factory: Factory, subject: Subject, now: Snapshot, failure: Failure | None, spell: Spelling = parts.symbol
) -> Iterator[Mark]:
    if subject is None:
        return parts.layout_state(factory, now)
    faults = failure.cells if failure and failure.unit == subject else ()
    return parts.reactor_state(now.reactors[subject], faults, spell)


def _molecule_cards(level: Level) -> Sheet:
    cards = list(_molecules(level))
    grid = _CARD._replace(rows=max(ZONE_SIZE, *(atom.y + 1 for *_, shown in cards for atom in shown.atoms)))
    marks: list[Mark] = []
    for index, (building, amount, shown) in enumerate(cards):
        card = [
            Words(grid.width / 2, 14, building, INK, 14),
            Words(grid.width / 2, 32, f"{shown.formula}, {amount}", INK),
            grid.area(0, 0, grid.columns, grid.rows, "#fff")._replace(edge=INK, radius=6),
            *parts.molecule(shown, grid),
        ]
        row, column = divmod(index, _CARDS_IN_A_ROW)
        marks.append(Panel(column * grid.width, row * grid.height, card))
    size = Sheet(min(len(cards), _CARDS_IN_A_ROW) * grid.width, (row + 1) * grid.height, ())
    return _on_paper(size, marks)


def _molecules(level: Level) -> Iterator[tuple[str, str, Molecule]]:
    for building in level.buildings:
        name = sentence_case(name_of(level, building))
        if building.source:
            total = sum(supply.copies for supply in building.source.supplies)
            yield from ((name, f"{copies / total:.0%}", shown) for shown, copies in building.source.supplies)
        elif building.target:
            yield name, f"{building.target.count} wanted", building.target.molecule
