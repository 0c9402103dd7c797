"""How often each move is drawn."""

import numpy as np

from wbench_tis100.kernel.types import Records
from wbench_tis100.search.kernel.moves import Move
from wbench_tis100.search.kernel.state import MOVE_SLOTS

# In a usual step, and in a kick.
WEIGHTS = {
    Move.DELETE: (11, 0),
    Move.INSERT: (2, 0),
    Move.REPLACE: (4, 0),
    Move.SWAP: (6, 0),
    Move.CHANGE_OPERAND: (4, 0),
    Move.CHANGE_OP: (2, 0),
    Move.CHANGE_CONSTANTS: (2, 0),
    Move.FUSE: (3, 0),
    Move.PASS_THROUGH_ACC: (1, 1),
    Move.MOVE_BLOCK: (5, 2),
    Move.ROTATE: (2, 2),
    Move.REORDER: (2, 3),
    Move.INVERT_BRANCH: (1, 1),
    Move.INLINE_JUMP: (7, 8),
    Move.UNROLL: (2, 3),
    Move.SHARE_LINES: (3, 4),
    Move.DROP_TRANSFER: (2, 2),
    Move.SWAP_TRANSFERS: (2, 2),
    Move.HAND_TO_READER: (2, 6),
    Move.HAND_TO_WRITER: (3, 8),
    Move.RENAME_PORT: (1, 0),
    Move.DROP_NODE: (1, 2),
    Move.TRADE_WITH_RELAY: (1, 4),
    Move.FLIP_CORNER: (1, 2),
    Move.REROUTE: (1, 2),
    Move.TRANSPLANT: (12, 8),
    Move.TRANSPLANT_SHIFTED: (2, 4),
    Move.TRANSPLANT_REWIRED: (4, 8),
    Move.SPLICE: (8, 10),
}


def move_tables() -> list[Records]:
    """For steps and for kicks, MOVE_SLOTS moves in proportion to their weights."""
    moves, slots = np.array(list(WEIGHTS)), np.arange(MOVE_SLOTS)
    totals = np.cumsum(list(WEIGHTS.values()), axis=0).T
    return [moves[np.searchsorted(total * MOVE_SLOTS, slots * total[-1], side="right")] for total in totals]
