"""The page: its plain HTML first, then its packs one at a time, so a large sweep is never held in memory."""

import base64
import datetime
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import attrs

from wbench import Run, Usage, UsageError, overview, registry, without_folders
from wbench_report.exports import episodes_csv, points_csv, solutions_zip
from wbench_report.files import replacing
from wbench_report.page.figures import figures, transcript_key
from wbench_report.page.packs import Pack, pack_key
from wbench_report.page.pictures import solution_packs
from wbench_report.page.rankings import Rankings
from wbench_report.page.transcripts import transcript
from wbench_report.study import Study, studies

DEFAULT_PICTURES = 2_000
DEFAULT_TRACES = 200
DEFAULT_FRAMES = 150
_HERE = Path(__file__).parent
_STYLES = ("theme", "layout", "controls", "tables", "figures", "transcripts")


def write_report(
    runs: Iterable[Run],
    out: str | Path,
    *,
    title: str | None = None,
    transcripts: bool = True,
    pictures: int = DEFAULT_PICTURES,
    traces: int = DEFAULT_TRACES,
    frames: int = DEFAULT_FRAMES,
    split: bool = False,
) -> Path:
    """Write the report of some runs, as `wbench report` does.

    Args:
        pictures: The most solutions of each game to draw. The others show as text.
        traces: The most solutions of each game to record at work, with at most `frames` frames each.
        split: Put transcripts and traces in the folder `NAME_files` beside the page `NAME.html`.
    """
    if pictures < 0 or traces < 0 or frames < 1:
        raise UsageError("pictures and traces must be 0 or more, and frames 1 or more.")
    out, found = Path(out), studies(runs)
    folder = out.parent / f"{out.stem}_files"
    with replacing(out, ".html", ".htm") as draft:
        games = [Rankings(study) for study in found]
        charted = [figures(rankings, transcripts) for rankings in games]
        with draft.open("w", encoding="utf-8", errors="backslashreplace") as page:
            page.write(_plain_html(games, charted, title, folder.name if split else None))
            for pack in _packs(found, charted, transcripts, pictures, traces, frames):
                if split and pack.is_bulk:
                    # A page opened from a disk may load scripts, but may not fetch.
                    script = f'wbenchPack("{pack.key}","{pack.content}")\n'
                    draft.with_name(f"{pack.key}.pack.js").write_text(script, encoding="ascii")
                else:
                    page.write(f'<script type="text/plain" id="{pack.key}">{pack.content}</script>\n')
            page.write("</body>\n</html>\n")
        if split:
            _move_packs(draft.parent, folder)
    return out


def _packs(
    found: Sequence[Study],
    charted: Sequence[dict[str, Any]],
    transcripts: bool,
    pictures: int,
    traces: int,
    frames: int,
) -> Iterator[Pack]:
    """What more views need comes earlier, as a browser can use a pack as soon as it has read that far."""
    from plotly.offline import get_plotlyjs

    for study, numbers in zip(found, charted, strict=True):
        yield Pack.of_json(pack_key("figures", study.game.name), numbers)
    yield Pack.of_bytes("plotly", get_plotlyjs().encode())
    for study in found:
        yield Pack.of_bytes(pack_key("episodes", study.game.name), episodes_csv([study]))
        yield Pack.of_bytes(pack_key("points", study.game.name), points_csv(study))
        yield Pack.of_bytes(
            pack_key("solutions", study.game.name), solutions_zip([study], None, frontier=True)
        )
        yield from solution_packs(study, pictures, traces, frames)
    for study in found if transcripts else ():
        for attempt in study.attempts:
            yield Pack.of_json(transcript_key(attempt), transcript(attempt), is_bulk=True)


def _move_packs(source: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for stale in folder.glob("*.pack.js"):
        stale.unlink()
    for pack in source.glob("*.pack.js"):
        pack.replace(folder / pack.name)


def _plain_html(
    games: Sequence[Rankings], charted: Sequence[dict[str, Any]], title: str | None, folder: str | None
) -> str:
    import jinja2

    runs = [run for rankings in games for run in rankings.study.runs.values()]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "address": _address,
        "pack_key": pack_key,
        "asdict": attrs.asdict,
        "tally": Counter,
        "total": lambda counts: sum(map(Counter, counts), Counter()),
    }
    environment.filters |= {
        "words": _words,
        "number": _number,
        "price": _price,
        "dollars": _dollars,
        "file_name": lambda path: Path(path).name,
        "without_folders": without_folders,
    }
    environment.tests["billed"] = _is_billed
    return environment.get_template("page.html").render(
        title=title or "How agents solve and optimise puzzles",
        games=list(zip(games, charted, strict=True)),
        placings=overview(runs) if len(games) > 1 else (),
        folder=folder and quote(folder, errors="surrogateescape"),
        today=datetime.datetime.now(datetime.UTC).date().isoformat(),
        version=registry().versions["wbench"],
        styles="\n".join((_HERE / "styles" / f"{name}.css").read_text(encoding="utf-8") for name in _STYLES),
        import_map=json.dumps({"imports": dict(_modules())}),
    )


def _modules() -> Iterator[tuple[str, str]]:
    """An import map of data addresses lets the scripts stay separate modules inside one file."""
    for path in sorted((_HERE / "scripts").rglob("*.js")):
        name = f"report/{path.relative_to(_HERE / 'scripts').as_posix()}"
        source = path.read_bytes() + f"//# sourceURL={name}\n".encode()
        yield name, f"data:text/javascript;base64,{base64.b64encode(source).decode()}"


def _address(**parts: str) -> str:
    return "#" + urlencode(parts, errors="replace")


def _words(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")


def _number(value: float, decimals: int = 1, is_count: bool = False) -> str:
    text = f"{value:z,.{decimals}f}"
    return text.removesuffix(".0") if is_count else text


def _is_billed(usage: Usage | None) -> bool:
    return usage is not None and usage != Usage()


def _dollars(amount: float, is_published: bool = False) -> str:
    """As at the terminal. A published cost is known only to the cent."""
    return f"${_number(amount, 2 if amount >= 1 or is_published else 4)}"


def _price(usage: Usage) -> str:
    """A cost that is partly unknown shows as a lower bound."""
    known = usage.cost_at_least_usd
    if usage.cost_usd is not None:
        return _dollars(known)
    return f"at least {_dollars(known)}" if known else "unknown"
