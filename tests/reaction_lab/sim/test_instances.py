import itertools
import json
import math
from collections import Counter
from statistics import fmean

import numpy as np
import pytest

from wbench_reaction_lab import ReactionLab
from wbench_reaction_lab.kernel import random_search, search_reading, sound_reading
from wbench_reaction_lab.model.puzzles import derive, expected_best, gap
from wbench_reaction_lab.sim import instances
from wbench_reaction_lab.sim.lab import open_lab

PRESETS = ("anilines", "broad")


@pytest.mark.parametrize(
    ("acid", "amine", "condition", "broad", "anilines"),
    [
        ("benzoic acid", "benzylamine", "HATU DIPEA DMF", 87.744, 74.745),
        ("benzoic acid", "4-aminobenzonitrile", "HATU DIPEA DMF", 9.852, 10.531),
        ("benzoic acid", "4-aminobenzonitrile", "TCFH NMI MeCN", 8.060, 22.029),
        ("phenylacetic acid", "4-aminobenzonitrile", "TCFH DIPEA DMF", 0.0, 9.219),
        ("picolinic acid", "aniline", "EEDQ NMM THF", 55.987, 59.291),
    ],
)
def test_yields_without_hidden_terms(acid, amine, condition, broad, anilines):
    activator, base, solvent = condition.split()
    for preset, expected in (("broad", broad), ("anilines", anilines)):
        setup = instances.named_setup(
            preset, acids=[acid], amines=[amine], activators=[activator], bases=[base], solvents=[solvent]
        )
        assert setup.yields(seed=1, spread=0)[0, 0] == pytest.approx(expected, abs=5e-4)


# Each statistic's value for anilines and for broad, and its tolerance.
TARGETS = {
    "mean": (20.3, 23.1, 1.5),
    "deviation": (18.9, 26.8, 1),
    "under 1": (0.09, 0.33, 0.025),
    "1 to 5": (0.18, 0.08, 0.02),
    "5 to 20": (0.34, 0.19, 0.02),
    "20 to 40": (0.22, 0.15, 0.02),
    "40 to 60": (0.12, 0.11, 0.02),
    "from 60": (0.05, 0.14, 0.02),
    "from 20": (0.39, 0.40, 0.03),
    "reaction variance": (0.37, 0.36, 0.035),
    "condition variance": (0.19, 0.30, 0.03),
    "interaction variance": (0.44, 0.35, 0.03),
    "first component": (0.44, 0.70, 0.03),
    "second component": (0.16, 0.09, 0.02),
    "third component": (0.10, 0.06, 0.01),
    "rank correlation": (0.25, 0.44, 0.03),
    "its spread": (0.21, 0.22, 0.025),
    "best of eight": (42.3, 50.3, 2.5),
    "gap": (16.0, 14.6, 0.8),
}


def ranks(row):
    ordered = np.sort(row)
    return np.searchsorted(ordered, row, "left") + np.searchsorted(ordered, row, "right")


def statistics(table):
    shares = np.histogram(table, [0, 1, 5, 20, 40, 60, 101])[0] / table.size
    by_reaction, by_condition = (table.mean(axis).var() / table.var() for axis in (1, 0))
    spectrum = np.linalg.svd(table - table.mean(1, keepdims=True), compute_uv=False) ** 2
    correlations = np.corrcoef([ranks(row) for row in table if np.ptp(row)])
    pairs = correlations[np.triu_indices(len(correlations), 1)]
    best = fmean(expected_best(row, 8) for row in table.tolist())
    return [
        *(table.mean(), table.std(), *shares, shares[3:].sum()),
        *(by_reaction, by_condition, 1 - by_reaction - by_condition, *spectrum[:3] / spectrum.sum()),
        *(pairs.mean(), pairs.std(), best, table.max(1).mean() - best),
    ]


@pytest.mark.parametrize("preset", PRESETS)
def test_target_statistics(preset):
    rows = []
    for number, puzzle in enumerate(ReactionLab(instances=300).puzzles(preset)):
        _, yields = instances.draw_instance(preset, puzzle.data["seed"])
        readings = [sound_reading(y, key) for key, y in enumerate(yields.ravel().tolist(), number * 2000)]
        rows.append(statistics(np.reshape(readings, yields.shape)))
    for (name, target), value in zip(TARGETS.items(), np.mean(rows, 0), strict=True):
        assert value == pytest.approx(target[PRESETS.index(preset)], abs=target[2]), name


@pytest.mark.parametrize("preset", PRESETS)
def test_instances_follow_the_drawing_rules(preset):
    for seed in range(60):
        setup, yields = instances.draw_instance(preset, seed)
        assert yields.shape == (12, 96)
        assert len({each["name"] for each in setup.activators}) == 8
        assert len({each["kind"] for each in setup.activators}) == 6
        assert sorted(base["strong"] for base in setup.bases) == [0, 0, 0, 1]
        solvents = {each["name"] for each in setup.solvents}
        assert all(len(solvents & pair) == 1 for pair in ({"DMF", "NMP"}, {"MeCN", "DCM"}, {"THF", "EtOAc"}))
        assert len({amine["name"] for amine in setup.amines}) == 12
        assert Counter(amine["kind"] for amine in setup.amines)["alkyl"] == (4 if preset == "broad" else 0)
        assert len({acid["name"] for acid in setup.acids}) == (12 if preset == "broad" else 1)
        assert preset == "broad" or setup.acids[0]["steric"] <= 0.5
        assert fmean(gap(row, 8) for row in yields.tolist()) >= 8


def test_an_instance_never_changes():
    """If this fails, scores have changed, and so must the game's version."""
    lab = open_lab(ReactionLab().puzzles("broad")[0], seed=1)
    assert (lab.baseline, lab.oracle) == pytest.approx((66.4302, 75.9593), abs=1e-4)
    assert [value for _, value in lab.read([[(0, 0), (0, 0), (4, 50)]])[0]] == [9.9, 11.2, 77.4]


def test_noise_and_failures():
    keys = [derive(index) for index in range(30_000)]
    sound = np.array([sound_reading(50.0, key) for key in keys])
    assert (sound.mean(), sound.std()) == pytest.approx((50, 4.8), abs=0.1)
    search = np.array([search_reading(80.0, key) for key in keys])
    assert np.isnan(search).mean() == pytest.approx(0.02, abs=0.003)
    assert (search < 30).mean() == pytest.approx(0.01, abs=0.002)
    assert {sound_reading(0.0, key) for key in keys[:50]} == {0}
    assert max(sound_reading(99.9, key) for key in keys[:50]) == 100


@pytest.mark.parametrize("draws", range(1, 7))
def test_expected_best_is_exact(draws):
    yields = [3, 50, 0, 12, 12, 97]
    assert expected_best(yields, draws) == pytest.approx(
        fmean(map(max, itertools.combinations(yields, draws)))
    )


def test_random_search_agrees_with_the_closed_form_where_noise_cannot_mislead():
    # One good condition in twenty is tried with chance 0.4, and its well fails openly with chance 0.02.
    estimates = [random_search(np.array([0.0] * 19 + [90.0]), 8, key) for key in range(20)]
    assert fmean(estimates) == pytest.approx(90 * 0.4 * 0.98, abs=0.5)
    assert not any(map(math.isnan, estimates))


def test_the_data_file_holds_the_reference_parameters(shared):
    reference = json.loads((shared / "reaction_lab" / "simulator_params.json").read_text())
    for role in ("activators", "bases", "solvents", "amines", "acids"):
        assert [[*each.values()] for each in instances._CHEMISTRY[role]] == [
            [*each.values()] for each in reference[role]
        ]
    for name, preset in instances._CHEMISTRY["presets"].items():
        assert {**preset["constants"], "sd": preset["sd"]}.items() <= reference["presets"][name].items()
