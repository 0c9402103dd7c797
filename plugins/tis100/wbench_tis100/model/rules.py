"""The machine's constants, shared by the kernels and the Python around them."""

from enum import IntEnum

MAX_VALUE = 999
MAX_LINES = 15
MAX_LINE_LENGTH = 18
STACK_SIZE = 15
STREAM_LENGTH = 39  # As many values of a stream as the game shows.
CYCLE_LIMIT = 150_000  # The leaderboard's, for one test. Episodes keep to it.
LIMIT_FACTOR = 5  # A random test may take this many times the cycle score.
SAVE_CYCLE_LIMIT = 3_000_000  # The game has no limit, so a player's save gets its score up to here.

WIDTH = 30
HEIGHT = 18
PIXELS = WIDTH * HEIGHT
BLACK = 0
WHITE = 3
RED = 4
UNSET = -1  # An image cursor's coordinate before it is given.

# A test is an int16 array with one row per stream. END fills each row after its last value, at least
# WINDOW times, since the lane kernel reads that far ahead. An image is a stream of PIXELS colours.
END = -32768
WINDOW = 8
SKIPPED = -32767  # The first value of a test whose seed has none.

# Sides are bits, in the order in which ANY and stacks read them. A set of sides is their sum.
LEFT = 1
RIGHT = 2
UP = 4
DOWN = 8
ANY = LEFT | RIGHT | UP | DOWN
SIDES = (LEFT, RIGHT, UP, DOWN)
OPPOSITES = (RIGHT, LEFT, DOWN, UP)
STEPS = ((0, -1), (0, 1), (-1, 0), (1, 0))  # Rows down and columns right to the neighbour on each side.

# An operand is a set of sides or one of these. NIL is the empty set, and so is an unset LAST.
NIL = 0
LAST = 16
ACC = 32
NUMBER = 64

OPERANDS = {
    "ACC": ACC,
    "NIL": NIL,
    "LEFT": LEFT,
    "RIGHT": RIGHT,
    "UP": UP,
    "DOWN": DOWN,
    "ANY": ANY,
    "LAST": LAST,
}
OPERAND_NAMES = {code: name for name, code in OPERANDS.items()}

NOWHERE = -1  # The neighbour beyond an edge.


class Op(IntEnum):
    NOP = 0
    MOV = 1
    ADD = 2
    SUB = 3
    NEG = 4
    SAV = 5
    SWP = 6
    JMP = 7
    JEZ = 8
    JNZ = 9
    JGZ = 10
    JLZ = 11
    JRO = 12
    HCF = 13


CONDITIONAL_JUMPS = frozenset({Op.JEZ, Op.JNZ, Op.JGZ, Op.JLZ})


class Kind(IntEnum):
    """What stands on a tile. Streams count as tiles above and below the grid."""

    COMPUTE = 0
    STACK = 1
    INPUT = 2
    OUTPUT = 3
    IMAGE = 4


class Mode(IntEnum):
    """What a compute node did with its last turn."""

    RUNNING = 0
    READING = 1
    WRITING = 2


class MachineOutcome(IntEnum):
    """How one test stands."""

    UNDECIDED = 0
    PASSED = 1
    WRONG_OUTPUT = 2
    HCF = 3
    DEADLOCK = 4
    TIMEOUT = 5
    SKIPPED = 6
