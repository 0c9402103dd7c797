"""Edits of bonders, sensors, lasers and tunnels. Whether they then overlap is checked later."""

from wbench.kit import routine
from wbench_spacechem.kernel.boards import board, only
from wbench_spacechem.kernel.geometry import WALDO_STEPS
from wbench_spacechem.kernel.state import CELLS, Record
from wbench_spacechem.search.designs.layout import DIRECTIONS
from wbench_spacechem.search.edits.blocks import shift_features
from wbench_spacechem.search.edits.editor import below, coin

_PAIR_REACH = 2


@routine
def move_feature(editor: Record) -> bool:
    """Move a feature by one cell, or next to another, or near a track, or anywhere."""
    features = editor.draft.features
    if features.count == 0:
        return False
    index = below(editor, features.count)
    if coin(editor):
        cell = features.cells[index if coin(editor) else below(editor, features.count)] + 0
        cell += WALDO_STEPS[below(editor, DIRECTIONS), cell]
    else:
        cell = editor.aimed_cell if coin(editor) else below(editor, CELLS)
    for other in range(features.count):
        if features.cells[other] == cell:  # The two change places.
            features.cells[other] = features.cells[index]
    features.cells[index] = cell
    return True


@routine
def move_feature_pair(editor: Record) -> bool:
    """Put two features side by side near a track, where two bonders can act together."""
    features = editor.draft.features
    if features.count == 0:
        return False
    cell = editor.aimed_cell
    for _ in range(below(editor, _PAIR_REACH + 1)):
        cell += WALDO_STEPS[below(editor, DIRECTIONS), cell]
    features.cells[below(editor, features.count)] = cell
    features.cells[below(editor, features.count)] = cell + WALDO_STEPS[below(editor, DIRECTIONS), cell]
    return True


@routine
def shift_cluster(editor: Record) -> bool:
    """Shift a feature together with those that touch it."""
    features = editor.draft.features
    if features.count == 0:
        return False
    reached = only(features.cells[below(editor, features.count)] + 0)
    cluster = board(0, 0)
    for _ in range(features.count):
        for cell in features.cells[: features.count]:
            if reached & ~cluster & only(cell + 0):
                cluster |= only(cell + 0)
                for direction in range(DIRECTIONS):
                    reached |= only(cell + WALDO_STEPS[direction, cell])
    return shift_features(features, cluster, below(editor, DIRECTIONS))


@routine
def swap_priority(editor: Record) -> bool:
    features = editor.draft.features
    one, other = below(editor, features.count), below(editor, features.count)
    features.cells[one], features.cells[other] = features.cells[other], features.cells[one]
    return True
