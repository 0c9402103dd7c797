"""A campaign as TOML, whose first lines say all that is needed to score it again."""

import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from wbench import IllegalSolution, Puzzle, SolutionFormat, fingerprint, unknown
from wbench_reaction_lab.model.puzzles import (
    INSTANCE_ID,
    REACTIONS,
    SEED_BITS,
    WELLS_PER_PLATE,
    budget_of,
    instance,
    is_secret,
    is_table,
    make_budget,
    seeded_instance,
)
from wbench_reaction_lab.model.sheet import Campaign, Well

_SIGNATURE = re.compile(r"""^[^\S\n]*game\s*=\s*["']reaction_lab["']""", re.MULTILINE)
# A report or an export has put the fingerprint in the place of the seed's digits.
_HIDDEN_SEED = re.compile(r"^instance_seed = (secret-[0-9a-f]+)", re.MULTILINE)
_TEXT_KEYS = ("game", "puzzle", "table", "instance")
_NUMBER_KEYS = ("instance_seed", "seed", "plates", "wells", "baseline_wells")
_KEYS = (*_TEXT_KEYS, *_NUMBER_KEYS, "nominations", "plate")


class CampaignFormat(SolutionFormat[Campaign]):
    name = "campaign"
    game = "reaction_lab"
    suffixes = (".toml",)
    max_bytes = 10_000_000

    def read(self, text: str, puzzle: Puzzle) -> Campaign:
        document = _parse(text)
        if "table" in document and not is_table(puzzle):
            raise _needs_table(document)
        if not _is_same_instance(document, puzzle):
            raise _needs_secret_seed("other_puzzle")
        for key, value in _task(puzzle).items():
            if document.get(key, value) != value:
                raise IllegalSolution(
                    f"The campaign has {key} = {str(document[key])[:40]}, but this puzzle has {value}. "
                    "Give the suite and the -o options that it was played with.",
                    "other_puzzle",
                )
        plates = document.get("plate", [])
        if not isinstance(plates, list) or any(not isinstance(p, dict) or [*p] != ["wells"] for p in plates):
            raise IllegalSolution("Each plate is a line [[plate]] with one key under it, wells.")
        if "seed" not in document:
            raise IllegalSolution(
                "The key seed is missing. It fixes the noise, and any whole number will do."
            )
        return Campaign(
            document["seed"],
            tuple(_wells(plate["wells"], f"Plate {number}") for number, plate in enumerate(plates, 1)),
            _wells(document.get("nominations", []), "nominations"),
        )

    def write(self, solution: Campaign, puzzle: Puzzle) -> str:
        header = {"game": self.game, "puzzle": puzzle.id, **_task(puzzle), "seed": solution.seed}
        parts = [
            "\n".join(f"{key} = {_toml(value)}" for key, value in header.items()),
            _array("nominations", solution.nominations),
            *(f"[[plate]]\n{_array('wells', wells)}" for wells in solution.plates),
        ]
        return "\n\n".join(parts) + "\n"

    def recognises(self, text: str) -> bool:
        return bool(_SIGNATURE.search(text))

    def puzzles_named(self, text: str, puzzles: Sequence[Puzzle]) -> Sequence[Puzzle]:
        """An instance is rebuilt from the file, as its seed may be secret and its budget unusual."""
        if not self.recognises(text):
            return []
        document = _parse(text)
        if "table" in document:
            found = [p for p in puzzles if is_table(p) and _task(p)["table"] == document["table"]]
            if not found:
                raise _needs_table(document)
            return found
        if "instance" in document:
            found = [p for p in puzzles if p.id == document.get("puzzle") and _is_same_instance(document, p)]
            if not found:
                raise _needs_secret_seed("unknown_puzzle")
            return found
        return [_instance(document)] if "puzzle" in document else []


def _task(puzzle: Puzzle) -> dict[str, Any]:
    """What a campaign must agree on with the puzzle that it is verified against."""
    budget = attrs.asdict(budget_of(puzzle))
    if is_table(puzzle):
        return {"table": puzzle.data["table"]["fingerprint"], **budget}
    secret = {"instance_seed": puzzle.data["seed"]} if is_secret(puzzle) else {}
    return {"puzzle": puzzle.id, **secret, **budget}


def _is_same_instance(document: Mapping[str, Any], puzzle: Puzzle) -> bool:
    """Whether the secret instance that a campaign names, if it names one, is this puzzle."""
    seed = puzzle.data["seed"] if is_secret(puzzle) else None
    if "instance" in document:
        return bool(document["instance"] == fingerprint(str(seed)))
    return bool(document.get("instance_seed", seed) == seed)


def _needs_secret_seed(reason: str) -> IllegalSolution:
    return IllegalSolution(
        "This campaign was played on a secret instance. "
        "Give --game reaction_lab and the -o options of its run, with the secret_seed in its run.json.",
        reason,
    )


def _instance(document: Mapping[str, Any]) -> Puzzle:
    name = document["puzzle"]
    match = INSTANCE_ID.fullmatch(name)
    if not match:
        raise IllegalSolution(f"Unknown puzzle {name[:80]!r}. An id looks like broad-07.", "unknown_puzzle")
    plates, wells = document.get("plates"), document.get("wells", WELLS_PER_PLATE)
    try:
        budget = make_budget(REACTIONS, plates, wells, document.get("baseline_wells"))
    except ValueError as error:
        raise IllegalSolution(str(error), "over_budget") from None
    seed = document.get("instance_seed")
    if bool(match["secret"]) != (seed is not None):
        raise IllegalSolution("A secret puzzle needs the key instance_seed, and no other puzzle has it.")
    if seed is None:
        return instance(match["preset"], int(match["number"]), budget)
    return seeded_instance(name, match["preset"], seed, budget)


def _needs_table(document: Mapping[str, Any]) -> IllegalSolution:
    return IllegalSolution(
        f"This campaign was played on the table {document.get('puzzle', '')[:80]!r}. "
        "Give --game reaction_lab, --suite FILE.csv and the -o options of its run.",
        "unknown_puzzle",
    )


def _parse(text: str) -> dict[str, Any]:
    try:
        document = tomllib.loads(_HIDDEN_SEED.sub(r'instance = "\1"', text))
    except ValueError as error:
        raise IllegalSolution(f"This is not TOML: {str(error)[:200]}.") from None
    except RecursionError:
        raise IllegalSolution("Lists are nested too deeply for a campaign.") from None
    for key in document:
        if key not in _KEYS:
            raise IllegalSolution(unknown("key", key, _KEYS))
    for key in _NUMBER_KEYS:
        value = document.get(key, 0)
        if type(value) is not int or not 0 <= value < 2**SEED_BITS:
            raise IllegalSolution(f"{key} must be a whole number from 0 to the limit of 2^{SEED_BITS} - 1.")
    for key in _TEXT_KEYS:
        if not isinstance(document.get(key, ""), str):
            raise IllegalSolution(f"{key} must be text in quotes.")
    return document


def _wells(rows: Any, place: str) -> tuple[Well, ...]:
    if not isinstance(rows, list):
        raise IllegalSolution(f"{place}: Expected a list of wells.")
    for number, row in enumerate(rows, 1):
        if not (isinstance(row, list) and row and all(isinstance(name, str) for name in row)):
            raise IllegalSolution(
                f'{place}, entry {number}: Expected names in quotes, as in ["R1", "HATU", "DIPEA", "DMF"].'
            )
    return tuple(Well(reaction, tuple(condition)) for reaction, *condition in rows)


def _array(key: str, wells: Sequence[Well]) -> str:
    return "".join([f"{key} = [\n", *(f"  {_toml([w.reaction, *w.condition])},\n" for w in wells), "]"])


def _toml(value: object) -> str:
    """TOML reads JSON's numbers, lists and printable text."""
    return json.dumps(value, ensure_ascii=False)
