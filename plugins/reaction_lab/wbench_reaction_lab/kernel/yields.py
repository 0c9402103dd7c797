"""The true yield of each reaction under each condition.

Reagents and presets are records with the fields of data/chemistry.toml. As indices, r is a reaction, g an
activator, b a base and s a solvent.
"""

import math
from typing import Any

import numpy as np

from wbench.jit import kernel
from wbench_reaction_lab.kernel.draws import Floats, normal, normals, subkey

_AMINE_ATTACK = 0.5
_TYPICAL_HOTNESS = 0.4


@kernel
def _logistic(value: float) -> float:
    return 1 / (1 + math.exp(-value))


@kernel
def _activation(activator: Any, base: Any, solvent: Any, acid: Any, amine: Any, preset: Any) -> float:
    """The log-odds that the acid becomes an active ester and stays one."""
    odds = preset.u0 + activator.q
    odds -= activator.need * (1 - base.basicity)  # The base is too weak.
    odds += activator.nuc * base.nucleophilic  # The base catalyses the acyl transfer.
    odds -= preset.dmf_scale * activator.dmf * solvent.amide  # The activator attacks an amide solvent.
    odds -= activator.salt * (1 - solvent.polarity)  # The activator is a salt that does not dissolve.
    odds -= activator.ketene * base.strong * acid.alpha_h  # The acid turns into a ketene.
    odds += activator.het * acid.heteroaryl
    odds -= _AMINE_ATTACK * max(activator.hot, 0) * max(amine.nucleophilicity, 0)  # The amine uses it up.
    return float(odds)


@kernel
def _lab_hidden_terms(key: int, sd: Any, activators: int, bases: int, solvents: int) -> Floats:
    """Hidden terms, by condition, that all reactions have in common. They reward pooling."""
    by_g = normals(key, 0, activators, sd.lab_g)
    by_gb = normals(key, 1, activators * bases, sd.lab_gb)
    by_gs = normals(key, 2, activators * solvents, sd.lab_gs)
    terms = normals(key, 3, activators * bases * solvents, sd.lab_cell)
    for condition, (g, b, s) in enumerate(np.ndindex(activators, bases, solvents)):
        terms[condition] += by_g[g] + by_gb[g * bases + b] + by_gs[g * solvents + s]
    return terms


@kernel
def _reaction_hidden_terms(key: int, sd: Any, activators: Any, bases: int, solvents: int) -> Floats:
    """Hidden terms, by condition, of one reaction."""
    count = len(activators)
    by_g = normals(key, 0, count, sd.r_g)
    by_b = normals(key, 1, bases, sd.r_b)
    by_s = normals(key, 2, solvents, sd.r_s)
    by_gb = normals(key, 3, count * bases, sd.r_gb)
    by_gs = normals(key, 4, count * solvents, sd.r_gs)
    terms = normals(key, 5, count * bases * solvents, sd.r_cell)
    slope = sd.hot_slope * normal(key, 6)
    for g in range(count):
        by_g[g] += sd.r_family * normal(subkey(key, 7), activators[g].family)
        by_g[g] += slope * (activators[g].hot - _TYPICAL_HOTNESS)
    for condition, (g, b, s) in enumerate(np.ndindex(count, bases, solvents)):
        terms[condition] += by_g[g] + by_b[b] + by_s[s] + by_gb[g * bases + b] + by_gs[g * solvents + s]
    return terms


@kernel
def true_yields(
    key: int, acids: Any, amines: Any, activators: Any, bases: Any, solvents: Any, preset: Any, sd: Any
) -> Floats:
    """Percent, by reaction and condition. Conditions count through solvents first and activators last."""
    lab = _lab_hidden_terms(subkey(key, 0), sd, len(activators), len(bases), len(solvents))
    yields = np.empty((len(acids), len(lab)))
    for r in range(len(acids)):
        acid, amine, own_key = acids[r], amines[r], subkey(key, r + 1)
        own = _reaction_hidden_terms(subkey(own_key, 0), sd, activators, len(bases), len(solvents))
        reactivity = amine.nucleophilicity + acid.electrophilicity - amine.steric - acid.steric
        reactivity += sd.reactivity * normal(own_key, 1)
        ceiling = 100 * _logistic(preset.c0 + preset.c1 * reactivity + sd.cap * normal(own_key, 2))
        for condition, (g, b, s) in enumerate(np.ndindex(len(activators), len(bases), len(solvents))):
            hidden = lab[condition] + own[condition]
            activation = _activation(activators[g], bases[b], solvents[s], acid, amine, preset)
            capture = preset.z0 + reactivity + preset.k_hot * activators[g].hot
            conversion = _logistic(activation + hidden) * _logistic(capture + hidden)
            yields[r, condition] = ceiling * max(0.0, (conversion - preset.floor) / (1 - preset.floor))
    return yields
