"""Whole pictures: a solution and its trace as SVG for people, and a reactor or the map as PNG for models."""

from collections.abc import Iterable, Iterator, Mapping

from wbench import Image, Trace
from wbench.kit import Canvas, Group, Shape, TextStyle
from wbench_spacechem.drawing.grid import FONT, INK, PAPER
from wbench_spacechem.drawing.map import MAP, map_shapes, map_state_shapes
from wbench_spacechem.drawing.molecules import Spelling, ascii_symbol, element_symbol, molecule_cards
from wbench_spacechem.drawing.reactor import REACTOR, cell_frame, reactor_shapes, reactor_state_shapes
from wbench_spacechem.model.chemistry import Cell
from wbench_spacechem.model.level import Factory
from wbench_spacechem.model.naming import name_of, sentence_case
from wbench_spacechem.sim import playback
from wbench_spacechem.sim.playback import describe_deliveries
from wbench_spacechem.sim.records import Failure, Snapshot

_MOST_IN_TWO_COLUMNS = 4

Subject = int | None
"""A reactor by its index among the factory's units, or None for the map."""


def draw(factory: Factory) -> list[Image]:
    """The map if there is one, each reactor, and the puzzle's molecules."""
    pictures = [
        _canvas_of(subject, _fixed_shapes(factory, subject)).svg(_title(factory, subject))
        for subject in _subjects(factory)
    ]
    return [*pictures, _canvas(*molecule_cards(factory.level)).svg("The molecules of the inputs and outputs")]


def draw_changes(factory: Factory, cells: Mapping[int, Iterable[Cell]]) -> Iterator[Image]:
    """These reactors, with a frame around these cells."""
    for unit, changed in cells.items():
        shapes = [*_fixed_shapes(factory, unit), *(cell_frame(cell, INK) for cell in changed)]
        yield _canvas_of(unit, shapes).svg(f"{_title(factory, unit)}, with the changed cells framed")


def trace(factory: Factory, max_frames: int) -> Trace:
    """The start of a run, one frame a cycle, over one board that has the map and every reactor."""
    subjects = _subjects(factory)
    columns = min(len(subjects), 2 if len(subjects) <= _MOST_IN_TWO_COLUMNS else 3)
    corners = [
        (index % columns * REACTOR.width, index // columns * REACTOR.height) for index in range(len(subjects))
    ]
    width, height = columns * REACTOR.width, corners[-1][1] + REACTOR.height

    def arranged(contents: Iterable[Iterable[Shape]]) -> list[Shape]:
        return [Group(*corner, list(shapes)) for corner, shapes in zip(corners, contents, strict=True)]

    clip = playback.clip(factory, max_frames - 1, max_frames)
    frames = []
    for now in clip.snapshots:
        outcome = clip.outcome if now is clip.last else None
        failure = outcome.failure if outcome else None
        shapes = arranged(_state_shapes(factory, subject, now, failure) for subject in subjects)
        caption = f"After cycle {now.cycle}. {describe_deliveries(factory, now)}"
        if outcome:
            caption += f" Next: {failure.message}" if failure else f" Passed: {outcome.score}."
        frames.append(_canvas(width, height, shapes, background=None).svg(caption))
    board = arranged(_fixed_shapes(factory, subject) for subject in subjects)
    panels = {
        _title(factory, subject): (x / width, y / height, REACTOR.width / width, REACTOR.height / height)
        for subject, (x, y) in zip(subjects, corners, strict=True)
    }
    return Trace(_canvas(width, height, board).svg(factory.level.name), tuple(frames), panels=panels)


def for_model(factory: Factory, subject: Subject, cycle: int) -> Image:
    """The state after a cycle, with the cells marked where the next one fails."""
    now, failure = playback.clip(factory, cycle, 0).last, playback.failure_after(factory, cycle)
    shapes = [*_fixed_shapes(factory, subject, ascii_symbol)]
    shapes += _state_shapes(factory, subject, now, failure, ascii_symbol)
    caption = f"{_title(factory, subject)} {f'after cycle {now.cycle}' if now.cycle else 'at the start'}."
    if subject is not None:
        caption += " The ring is the red waldo and the square the blue; a thick one holds an atom."
        if failure and failure.unit == subject:
            caption += " The next cycle fails at the cells marked with !."
    return _canvas_of(subject, shapes).png(caption)


def _subjects(factory: Factory) -> list[Subject]:
    return [*factory.reactor_units] if factory.level.is_research else [None, *factory.reactor_units]


def _title(factory: Factory, subject: Subject) -> str:
    if subject is None:
        return "The map"
    return sentence_case(name_of(factory.level, factory.units[subject].building))


def _canvas(width: int, height: int, shapes: Iterable[Shape], background: str | None = PAPER) -> Canvas:
    return Canvas(width, height, list(shapes), background, TextStyle(INK, FONT))


def _canvas_of(subject: Subject, shapes: Iterable[Shape]) -> Canvas:
    grid = MAP if subject is None else REACTOR
    return _canvas(grid.width, grid.height, shapes)


def _fixed_shapes(factory: Factory, subject: Subject, spell: Spelling = element_symbol) -> Iterator[Shape]:
    title = _title(factory, subject)
    if subject is None:
        return map_shapes(factory, title)
    return reactor_shapes(factory.units[subject], title, spell)


def _state_shapes(
    factory: Factory,
    subject: Subject,
    now: Snapshot,
    failure: Failure | None,
    spell: Spelling = element_symbol,
) -> Iterator[Shape]:
    if subject is None:
        return map_state_shapes(factory, now)
    faults = failure.cells if failure and failure.unit == subject else ()
    return reactor_state_shapes(now.reactors[subject], faults, spell)
