"""The rules once more, by brute force on sets, to hold the kernel against."""

import itertools
from collections import Counter

from wbench_sparc.model.board import Rule, shape_squares

LEFT_RIGHT_UP_DOWN = ((-1, 0), (1, 0), (0, -1), (0, 1))


def all_lines(board, line=None):
    line = line or (board.start,)
    if line[-1] == board.exit:
        yield line
        return
    for dx, dy in LEFT_RIGHT_UP_DOWN:
        point = (line[-1][0] + dx, line[-1][1] + dy)
        if board.holds(point) and not board.is_cell(point) and point not in line and point not in board.gaps:
            yield from all_lines(board, (*line, point))


def satisfies(board, line):
    if not set(board.dots) <= set(line):
        return False
    for (x, y), symbol in board.symbols.items():
        region = _region(board, line, (x, y))
        inside = [other for cell, other in board.symbols.items() if cell in region]
        if symbol.rule is Rule.TRIANGLES:
            kept = sum((x + dx, y + dy) in line for dx, dy in LEFT_RIGHT_UP_DOWN) == symbol.number
        elif symbol.rule is Rule.STONES:
            kept = all(other.colour == symbol.colour for other in inside if other.rule is Rule.STONES)
        elif symbol.rule is Rule.STARS:
            kept = sum(other.colour == symbol.colour for other in inside) == 2
        else:
            kept = _shapes_fit(board, region, [other for other in inside if other.is_shape])
        if not kept:
            return False
    return True


def _region(board, line, cell):
    region = [cell]
    for x, y in region:
        for dx, dy in LEFT_RIGHT_UP_DOWN:
            beyond = (x + 2 * dx, y + 2 * dy)
            if board.holds(beyond) and beyond not in region and (x + dx, y + dy) not in line:
                region.append(beyond)
    return region


def _shapes_fit(board, region, shapes):
    signs = [1 if shape.rule is Rule.POLYS else -1 for shape in shapes]
    net = sum(sign * len(shape_squares(shape.number)) for sign, shape in zip(signs, shapes, strict=True))
    if net not in (0, len(region)):
        return False
    for placement in itertools.product(*(_places(board, shape) for shape in shapes)):
        balance = Counter()
        for sign, cells in zip(signs, placement, strict=True):
            balance.update(dict.fromkeys(cells, sign))
        if balance == Counter(region if net else ()):
            return True
    return False


def _places(board, shape):
    for left, top in itertools.product(range(board.width), range(board.height)):
        cells = [(2 * (left + x) + 1, 2 * (top + y) + 1) for x, y in shape_squares(shape.number)]
        if all(map(board.holds, cells)):
            yield cells
