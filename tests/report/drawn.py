"""The toy game with pictures, a trace and a second format, and an agent that talks as a model does."""

import base64
import contextlib
import gzip
import io
import json
import re
import zipfile
from xml.sax.saxutils import escape

import attrs

import wbench
from tests import toy
from tests.core.searchable import SumSearch

MARKUP = '</script><script>window.ran=1</script><img src=x onerror="window.ran=1"><!-- <b>&amp;'
PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


def svg(text):
    markup = f'<svg xmlns="http://www.w3.org/2000/svg" width="200" height="40"><text y="20">{escape(text)}'
    return wbench.Image(f"{markup}</text></svg>".encode(), "image/svg+xml", text)


class DrawnSession(toy.SumSession):
    def briefing(self):
        return attrs.evolve(super().briefing(), images=(wbench.Image(PIXEL, caption="A pixel"),))


@attrs.frozen
class DrawnSums(toy.Sums):
    """Write a number as a sum, in pictures."""

    ranking = ("record_proximity",)

    text: str = wbench.option("", "Goes into each puzzle's name and labels.", changes_task=False)
    smudged: bool = wbench.option(False, "Drawing fails.", changes_task=False)
    doubt: str = wbench.option("clean", "The standing that confirmation gives.", changes_task=False)
    own_reference: str = wbench.option("", "The source of each puzzle's own reference.", changes_task=False)

    def puzzles(self, suite):
        return [
            attrs.evolve(
                p,
                name=f"{self.text}Sum {n}",
                groups={**p.groups, "mechanic": f"{self.text}m{n % 2}"},
                reference=self._own_reference(12 * n),
            )
            for n, p in enumerate(super().puzzles(suite), 1)
        ]

    def _own_reference(self, target):
        frontier = ({"terms": 2, "largest": target},)
        return wbench.PuzzleReference(self.own_reference, frontier) if self.own_reference else None

    def published(self):
        return attrs.evolve(super().published(), costs={"Elder": 0.5})

    def confirm(self, puzzle, solution, verdict):
        return attrs.evolve(verdict, standing=self.doubt)

    def start_search(self, puzzle, starts, seed, known):
        return SumSearch(puzzle, starts, seed)

    def start(self, puzzle, seed):
        return DrawnSession(self, puzzle)

    def draw(self, puzzle, solution):
        if self.smudged:
            raise RuntimeError("out of ink")
        return [svg(f"{puzzle.name} as {solution}")]

    def trace(self, puzzle, solution, max_frames):
        frames = [svg(f"Total {sum(solution[:count])}") for count in range(len(solution) + 1)]
        return wbench.Trace(svg("Board"), tuple(frames[:max_frames]))


class JsonFormat(wbench.SolutionFormat):
    name = "json"
    game = "sums"
    suffixes = (".json",)

    def read(self, text, puzzle):
        return tuple(json.loads(text))

    def write(self, solution, puzzle):
        return json.dumps(solution)


@attrs.frozen
class Talker(wbench.Agent):
    """Fails once, is refused once, then hands in the target in each number of equal parts."""

    name = "talker"

    title: str = "talker"
    says: str = "I will split it."
    parts: tuple[int, ...] = (1, 2)
    extra: tuple[int, ...] = ()
    cost: float | None = 0.25

    @property
    def label(self):
        return self.title

    async def play(self, seat):
        target = seat.briefing.data["target"]

        async def ask():
            usage = wbench.Usage(input_tokens=900, output_tokens=100, cost_usd=self.cost)
            return wbench.Turn(
                text=self.says, reasoning=f"Ponder {target}.", usage=usage, state="opaque-state"
            )

        seat.note("reminder", "Keep going.")
        await seat.call(self.says[:70], {"text": self.says})
        for terms in [[1], *([target // count] * count + list(self.extra) for count in self.parts)]:
            await seat.turn(ask)
            await seat.call("edit", {"terms": terms})
            await seat.call("run")


@attrs.frozen
class Hasty(wbench.Agent):
    """Runs several sums for the target 12 in one turn, so that a virtual clock gives them one time."""

    name = "hasty"

    sums: tuple[tuple[int, ...], ...] = ((12,), (6, 6), (4, 4, 4), (5,), (2, 2, 2, 2, 2, 2, 0))

    async def play(self, seat):
        async def ask():
            return wbench.Turn(text="All at once.")

        await seat.turn(ask)
        for terms in self.sums:
            await seat.call("edit", {"terms": list(terms)})
            await seat.call("run")


@attrs.frozen
class Troubled(wbench.Agent):
    """Is billed for a failed request, gets a truncated reply, and then meets a fault."""

    name = "troubled"

    async def play(self, seat):
        async def ask():
            seat.spend(wbench.Usage(cost_usd=None))
            usage = wbench.Usage(input_tokens=900, output_tokens=100, cost_usd=0.25)
            return wbench.Turn(text="I will", usage=usage, truncated=True, model="big-1", host="Acme")

        await seat.turn(ask)
        raise wbench.ProviderFault("No certificate in /home/ada/private/ca.pem for https://acme.test/v1/chat")


class Hooks:
    @staticmethod
    @wbench.hookimpl
    def wbench_games():
        return [DrawnSums]

    @staticmethod
    @wbench.hookimpl
    def wbench_scorers():
        return [toy.SumScorer()]

    @staticmethod
    @wbench.hookimpl
    def wbench_solution_formats():
        return [JsonFormat()]


def play(out, game_options=None, settings=None, **agent):
    """Run the talker on a clock that gives it ten turns."""
    game = DrawnSums(**game_options or {})
    return wbench.evaluate(game, Talker(**agent), out=out, turn_seconds=6, **settings or {})


@contextlib.contextmanager
def installed():
    """For a fixture that outlives one test."""
    wbench.registry().register(Hooks, "drawn")
    try:
        yield
    finally:
        wbench.registry().unregister("drawn")


def everything_in(page):
    """A page's HTML and the content of its packs, with the files of any ZIP among them."""
    html = page.read_text("utf-8")
    texts = [html]
    for content in re.findall(r'<script type="text/plain" id="(?!plotly).*?">(.*?)</script>', html):
        data = gzip.decompress(base64.b64decode(content))
        if data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                data = b"".join(map(archive.read, archive.namelist()))
        texts.append(data.decode())
    return "".join(texts)


def packs(page, kind):
    """The JSON of each pack of a kind in a page's file."""
    found = re.findall(rf'<script type="text/plain" id="{kind}-\w+">(.*?)</script>', page.read_text("utf-8"))
    return [json.loads(gzip.decompress(base64.b64decode(content))) for content in found]
