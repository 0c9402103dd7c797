"""Drawing an instance: a menu, twelve couplings and their true yields."""

import functools
import itertools
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import attrs
import numpy as np

from wbench_reaction_lab.kernel import Floats, true_yields
from wbench_reaction_lab.model.puzzles import REACTIONS, WELLS_PER_PLATE, Budget, derive, gap, shuffled
from wbench_reaction_lab.model.sheet import Sheet, reaction_id

Reagent = Mapping[str, Any]

_CHEMISTRY = tomllib.loads((Path(__file__).parents[1] / "data" / "chemistry.toml").read_text("utf-8"))
_FAMILIES = list(dict.fromkeys(activator["kind"] for activator in _CHEMISTRY["activators"]))
_EXTRA_ACTIVATORS = 2
_WEAK_BASES = 3
_SOLVENT_PAIRS = (("DMF", "NMP"), ("MeCN", "DCM"), ("THF", "EtOAc"))
_MAX_SHARED_ACID_BULK = 0.5
_MIN_GAP = 8.0


@attrs.frozen(eq=False)
class Setup:
    """The public part of an instance. Each reaction couples the acid and the amine at its position."""

    preset: str
    activators: Sequence[Reagent]
    bases: Sequence[Reagent]
    solvents: Sequence[Reagent]
    acids: Sequence[Reagent]
    amines: Sequence[Reagent]

    def yields(self, seed: int, spread: float = 1.0) -> Floats:
        """The true yields under one draw of the hidden terms, whose deviations `spread` scales."""
        return true_yields(seed, *self._kernel_inputs, _deviations(self.preset, spread))

    def sheet(self, budget: Budget) -> Sheet:
        menu = {"activator": self.activators, "base": self.bases, "solvent": self.solvents}
        recipes = list(itertools.product(*menu.values()))
        return Sheet(
            reactions={
                reaction_id(row): {
                    "acid": acid["name"],
                    "acid_smiles": acid["smiles"],
                    "amine": amine["name"],
                    "amine_smiles": amine["smiles"],
                }
                for row, (acid, amine) in enumerate(zip(self.acids, self.amines, strict=True))
            },
            factors={
                factor: {each["name"]: {"smiles": each["smiles"], "cost": each["cost"]} for each in reagents}
                for factor, reagents in menu.items()
            },
            conditions=[tuple(each["name"] for each in recipe) for recipe in recipes],
            costs=[round(sum(each["cost"] for each in recipe), 6) for recipe in recipes],
            unavailable=[frozenset()] * len(self.acids),
            budget=budget,
            is_noisy=True,
            order_of_addition=_CHEMISTRY["presets"][self.preset]["order_of_addition"],
        )

    @functools.cached_property
    def _kernel_inputs(self) -> tuple[Any, Any, Any, Any, Any, Any]:
        preset = _CHEMISTRY["presets"][self.preset]
        acids = [{**acid, "heteroaryl": acid["kind"] == "heteroaryl"} for acid in self.acids]
        activators = [
            {**each, "q": each[preset["q_column"]], "family": _FAMILIES.index(each["kind"])}
            for each in self.activators
        ]
        return (
            _records(acids),
            _records(self.amines),
            _records(activators),
            _records(self.bases),
            _records(self.solvents),
            _records([preset["constants"]])[0],
        )


def draw_instance(preset: str, seed: int) -> tuple[Setup, Floats]:
    """Draw until search has room to beat chance. The test uses the usual budget, so that none changes it."""
    for attempt in itertools.count():
        key = derive(seed, attempt)
        setup = Setup(preset, *_draw_menu(key), *draw_couplings(preset, key))
        yields = setup.yields(derive(key, "hidden terms"))
        if fmean(gap(row, WELLS_PER_PLATE) for row in yields.tolist()) >= _MIN_GAP:
            break
    return setup, yields


def draw_couplings(preset: str, key: int) -> tuple[list[Reagent], list[Reagent]]:
    """The acids and the amines."""
    rules = _CHEMISTRY["presets"][preset]
    acids = shuffled(_CHEMISTRY["acids"], key, "acids")
    if rules["one_acid"]:
        acids = [next(acid for acid in acids if acid["steric"] <= _MAX_SHARED_ACID_BULK)] * REACTIONS
    pool = shuffled(_CHEMISTRY["amines"], key, "amines")
    amines = [
        amine
        for kind, count in rules["amine_kinds"].items()
        for amine in [each for each in pool if each["kind"] == kind][:count]
    ]
    return acids[:REACTIONS], shuffled(amines, key, "order of amines")


def named_setup(preset: str, **names: Sequence[str]) -> Setup:
    """A setup from the names of its `activators`, `bases`, `solvents`, `acids` and `amines`."""
    stock = {(role, each["name"]): each for role in names for each in _CHEMISTRY[role]}
    return Setup(preset, **{role: [stock[role, name] for name in names[role]] for role in names})


def _draw_menu(key: int) -> tuple[list[Reagent], list[Reagent], list[Reagent]]:
    pool = shuffled(_CHEMISTRY["activators"], key, "activators")
    activators = [next(each for each in pool if each["kind"] == family) for family in _FAMILIES]
    rest = [each for each in _CHEMISTRY["activators"] if each not in activators]
    activators += shuffled(rest, key, "extra activators")[:_EXTRA_ACTIVATORS]
    pool = shuffled(_CHEMISTRY["bases"], key, "bases")
    bases = [next(base for base in pool if base["strong"])]
    bases += [base for base in pool if not base["strong"]][:_WEAK_BASES]
    pool = shuffled(_CHEMISTRY["solvents"], key, "solvents")
    solvents = [next(solvent for solvent in pool if solvent["name"] in pair) for pair in _SOLVENT_PAIRS]
    return (
        shuffled(activators, key, "order of activators"),
        shuffled(bases, key, "order of bases"),
        shuffled(solvents, key, "order of solvents"),
    )


@functools.cache
def _deviations(preset: str, spread: float) -> Any:
    return _records([{term: spread * sd for term, sd in _CHEMISTRY["presets"][preset]["sd"].items()}])[0]


def _records(rows: Sequence[Reagent]) -> Any:
    """The numbers of each row, as an array whose fields a kernel reads by name."""
    names = [name for name, value in rows[0].items() if not isinstance(value, str)]
    fields = [(name, np.int64 if name == "family" else np.float64) for name in names]
    return np.array([tuple(row[name] for name in names) for row in rows], fields)
