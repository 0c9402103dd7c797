"""A network as text, and as the binary file that is saved."""

import re

import wbench

Network = tuple[tuple[int, int], ...]

_MAGIC = b"SNET"


class PairsFormat(wbench.SolutionFormat[Network]):
    """One comparator to a line, such as `0:3`."""

    name = "pairs"
    game = "sortnet"

    def read(self, text: str, puzzle: wbench.Puzzle) -> Network:
        network = []
        for number, line in enumerate(text.splitlines(), 1):
            if pair := re.fullmatch(r"\s*(\d{1,3}):(\d{1,3})\s*", line):
                network.append((int(pair[1]), int(pair[2])))
            elif line.strip():
                raise wbench.IllegalSolution(f"Line {number} is not a pair of wires such as 0:3.")
        return tuple(network)

    def write(self, solution: Network, puzzle: wbench.Puzzle) -> str:
        return _text(solution)


class NetFormat(wbench.BinaryFormat[Network], PairsFormat):
    """`SNET`, and then two bytes for each comparator. Logs and models see the pairs as text."""

    name = "net"
    suffixes = (".net",)

    def to_bytes(self, text: str) -> bytes:
        return _MAGIC + bytes(map(int, re.findall(r"\d+", text)))

    def from_bytes(self, data: bytes) -> str:
        wires = data.removeprefix(_MAGIC)
        if wires == data or len(wires) % 2:
            raise wbench.IllegalSolution("It is no whole SNET file.")
        return _text(tuple(zip(wires[::2], wires[1::2], strict=True)))


def _text(network: Network) -> str:
    return "".join(f"{low}:{high}\n" for low, high in network)
