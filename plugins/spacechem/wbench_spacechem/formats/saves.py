"""The game's `.user` profile: an SQLite file whose rows mirror the lines of an export.

A profile is only ever read, into memory. Row order carries feature priority and the course of pipes.
"""

import contextlib
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from wbench import UsageError
from wbench_spacechem.formats import exports
from wbench_spacechem.formats.puzzles import built_in
from wbench_spacechem.model.solution import Component, Solution

MAX_SAVE_BYTES = 150_000_000
_MAX_QUERY_STEPS = 100_000_000
_UNSOLVED = 2**31 - 1
_DEFAULT_LAYERS = {"active_layers": 200, "visible_layers": 255, "locked_layers": 0}  # As bit masks.
_PARTS = {
    "Member": "type, arrow_dir, choice, layer, x, y, element_type, element",
    "Pipe": "output_id, x, y",
    "Annotation": "output_id, expanded, x, y, annotation",
}


class SavedExport(exports.Export):
    """A solution from a save, with its level's id, and the level's code if it is a custom one."""

    level_id = ""
    level_code = ""


def read_save(path: Path) -> list[SavedExport]:
    """Every solution in a save, drafts included. Stored scores can be stale, so they are only claims."""
    with _opened(path) as save:
        parts = defaultdict(list)
        for table, columns in _PARTS.items():
            for owner, *row in save.execute(f"SELECT component_id, {columns} FROM {table} ORDER BY rowid"):
                parts[owner].append(exports.write_line(table.upper(), row))
        blocks: dict[str, list[str]] = defaultdict(list)
        # A reactor that the player keeps in the toolbox belongs to no level.
        query = "SELECT rowid, level_id, type, x, y, coalesce(name, '') FROM Component WHERE level_id != ''"
        for rowid, slot, *row in save.execute(f"{query} ORDER BY rowid"):
            blocks[str(slot)] += [exports.write_line("COMPONENT", row), *parts[rowid]]
        claims = dict(save.execute("SELECT id, printf('%d-%d-%d', cycles, reactors, symbols) FROM Level"))
        codes = dict(save.execute("SELECT level_id, CAST(definition AS TEXT) FROM ResearchNet"))
    if not blocks:
        raise UsageError(f"{path} holds no solutions.")
    saved = []
    for slot, lines in blocks.items():
        level_key = slot.partition("!")[0]
        level_id = level_key.replace("-", "_")
        puzzle = built_in(level_id)
        name = exports.quote(puzzle.name if puzzle else level_id)
        export = SavedExport("\n".join([f"SOLUTION:{name},player,{claims.get(slot, '0-0-0')}", *lines, ""]))
        export.level_id, export.level_code = level_id, codes.get(level_key, "")
        saved.append(export)
    return saved


def write_save(profile: Path, copy: Path, solutions: Mapping[str, Sequence[Solution]]) -> None:
    """Write a new copy of a profile with these solutions, by level id. Their headers must hold their scores.

    A level's first solution replaces the one that the game shows. The others go into free slots that only
    the Community Edition shows.
    """
    with _opened(profile) as save:
        for level_id, (shown, *others) in solutions.items():
            key = level_id.replace("_", "-")
            _store(save, key, shown)
            slot = 0
            for solution in others:
                while save.execute("SELECT 1 FROM Level WHERE id = ?", (f"{key}!{slot + 1}",)).fetchone():
                    slot += 1
                _store(save, f"{key}!{slot + 1}", solution)
        save.commit()
        data = save.serialize()
    try:
        with copy.open("xb") as file:
            file.write(data)
    except OSError as error:
        raise UsageError(f"Cannot write {copy}: {error.strerror}.") from None


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with contextlib.closing(sqlite3.connect(":memory:")) as save, path.open("rb") as file:
            if path.stat().st_size > MAX_SAVE_BYTES:
                raise UsageError(f"{path} is larger than the limit of {MAX_SAVE_BYTES:,} bytes.")
            save.deserialize(file.read(MAX_SAVE_BYTES) or b"\0")
            # A view in place of a table could otherwise run for ever.
            save.set_progress_handler(lambda: True, _MAX_QUERY_STEPS)
            yield save
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except sqlite3.Error as error:
        raise UsageError(f"{path} is not a SpaceChem save: {error}.") from None


def _columns(save: sqlite3.Connection, table: str) -> set[str]:
    """A profile that another tool wrote may lack what only the game's editor uses."""
    return {name for [name] in save.execute("SELECT name FROM pragma_table_info(?)", (table,))}


def _store(save: sqlite3.Connection, slot: str, solution: Solution) -> None:
    assert solution.claimed
    score = solution.claimed._asdict() | {"id": slot, "unsolved": _UNSOLVED}
    for table in _PARTS:
        owners = "SELECT rowid FROM Component WHERE level_id = ?"
        save.execute(f"DELETE FROM {table} WHERE component_id IN ({owners})", (slot,))
    for table in ("Component", "Undo", "UndoPtr"):
        if _columns(save, table):
            save.execute(f"DELETE FROM {table} WHERE level_id = ?", (slot,))
    save.execute(
        "INSERT INTO Level SELECT :id, 0, :mastered, 0, 0, 0, :unsolved, :unsolved, :unsolved "
        "WHERE NOT EXISTS (SELECT 1 FROM Level WHERE id = :id)",
        score | {"mastered": f"wbench {solution.claimed}" if "!" in slot else 0},
    )
    updates = ", ".join(
        f"{name} = :{name}, best_{name} = min(best_{name}, :{name})" for name in solution.claimed._fields
    )
    save.execute(f"UPDATE Level SET passed = 1, {updates} WHERE id = :id", score)
    for component in solution.components:
        _store_component(save, slot, component)


def _store_component(save: sqlite3.Connection, slot: str, component: Component) -> None:
    owner = save.execute(
        "INSERT INTO Component (level_id, type, x, y, name) VALUES (?, ?, ?, ?, ?)",
        (slot, component.type, component.x, component.y, component.label),
    ).lastrowid
    for column in _DEFAULT_LAYERS.keys() & _columns(save, "Component"):
        save.execute(f"UPDATE Component SET {column} = ? WHERE rowid = ?", (_DEFAULT_LAYERS[column], owner))
    notes = [
        (*note[:-1], note.text.replace(r"\n", "\n").replace(r"\r", "\r")) for note in component.annotations
    ]
    rows: dict[str, Iterable[exports.Row]] = {
        "Member": exports.member_rows(component),
        "Pipe": exports.pipe_rows(component),
        "Annotation": notes,
    }
    for table, columns in _PARTS.items():
        marks = ", ?" * len(columns.split())
        statement = f"INSERT INTO {table} (component_id, {columns}) VALUES (?{marks})"
        save.executemany(statement, [(owner, *row) for row in rows[table]])
