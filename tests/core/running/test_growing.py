"""A sweep that is run again plays only what its folder lacks."""

import shutil
from pathlib import Path

import attrs
import pytest

import wbench
from tests import toy
from tests.core.agents import outcomes, requests

THINKER = "[[agents]]\nagent = 'thinker'\nagent_options = {bill = 'bill'}\n"
SUMS = "[[games]]\ngame = 'sums'\n"


@pytest.fixture
def sweep(thinker, cli):
    def run(text, *flags, out="study"):
        Path("sweep.toml").write_text("turn_seconds = 1\n" + text)
        return cli("sweep", "sweep.toml", "--out", out, *flags)

    return run


def agent(label):
    return f"{THINKER}label = '{label}'\n"


def asked():
    return len(requests(Path("bill")))


def files(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_grown_sweep_equals_one_played_at_once_and_pays_for_nothing_twice(sweep):
    sweep("limit = 2\n" + agent("a") + SUMS)
    whole = f"repeats = 2\n{agent('b')}{agent('a')}{SUMS}game_options = {{assisted = true}}\n{SUMS}"
    whole += "game_options = {count = 5}\n"
    assert sweep(whole).exit_code == sweep(whole).exit_code == 0
    assert asked() == 2 * 2 * (4 + 5) * 4
    sweep(whole, out="at-once")

    def played(folder):
        return {
            (r.manifest.label, r.variant): (outcomes(r), r.covers_suite) for r in wbench.load_runs(folder)
        }

    assert played("study") == played("at-once")
    assert not any(each.differences for each in wbench.audit("study"))


def test_it_grows_past_a_cost_limit_that_counts_runs_no_longer_in_the_file(sweep):
    assert sweep("max_cost = 0.45\njobs = 1\n" + agent("a") + SUMS).exit_code == 1
    assert wbench.Run("study/sums-a").cost_limit_reached == "the sweep's cost limit of $0.45"
    assert (sweep("max_cost = 0.45\njobs = 1\n" + agent("b") + SUMS).exit_code, asked()) == (1, 5)
    assert (sweep("max_cost = 9\n" + agent("a") + agent("b") + SUMS).exit_code, asked()) == (0, 32)


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("seed = 1", "seed = 2", "seed was 1 and is 2"),
        ("seed = 1", "seed = 1\nmax_turns = 3", "max_turns was unset and is 3"),
        ("repeats = 2", "repeats = 1", "repeats was 2 and is 1"),
        ("limit = 3", "limit = 2", "limit now leave out p.2"),
        ("bill = 'bill'", "bill = 'bill', price = 1", "price was 0.1 and is 1.0"),
        ("count = 4", "assisted = true", "assisted was False and is True"),
        ("count = 4", "record_terms = 2", "Its reference was toy records 1"),
    ],
)
def test_a_changed_setting_is_refused_by_name_and_changes_nothing(sweep, old, new, named):
    top, rest = "seed = 1\nrepeats = 2\nlimit = 3\n", agent("a") + SUMS + "game_options = {count = 4}\n"
    sweep(top + rest)
    before, paid = files("study"), asked()
    done = sweep((top + agent("new") + rest).replace(old, new))
    assert (done.exit_code, files("study"), asked()) == (2, before, paid)
    assert named in done.stderr and len(list(Path("study").iterdir())) == 2


def test_an_added_run_that_cannot_start_leaves_no_folder(sweep):
    sweep(agent("a") + SUMS)
    before = files("study")
    rejected = "[[agents]]\nagent = 'thinker'\nagent_options = {rejects = 'p.1,p.2,p.3,p.4'}\n"
    assert (sweep(agent("a") + rejected + SUMS).exit_code, files("study")) == (2, before)


def test_an_added_agent_meets_the_same_secret_seed(cli):
    lab = "[[games]]\ngame = 'reaction_lab'\nlimit = 1\ngame_options = {secret = true}\n"
    for agents in ("{agent = 'random'}", "{agent = 'greedy'}, {agent = 'random'}"):
        Path("sweep.toml").write_text(f"agents = [{agents}]\n{lab}")
        runs = wbench.sweep("sweep.toml", out="study")
    [seed] = {run.manifest.game_options["secret_seed"] for run in runs}
    assert len(wbench.load_runs("study")) == 2
    Path("sweep.toml").write_text(
        "agents = [{agent = 'random'}]\n" + lab.replace("true", "true, secret_seed = 7")
    )
    refusal = cli("sweep", "sweep.toml", "--out", "study").stderr
    assert "secret_seed was 'secret-" in refusal and str(seed) not in refusal
    [puzzle] = runs[0].puzzles
    for command in (["status"], ["log", puzzle.id], ["log", puzzle.id, "--json"], ["rescore", "--check"]):
        done = cli(command[0], runs[0].path, *command[1:])
        assert done.exit_code == 0 and str(seed) not in done.output
        assert str(puzzle.data["seed"]) not in done.output


def test_a_run_that_is_put_into_the_folder_is_found_and_not_played_again(sweep, cli):
    sweep(agent("a") + SUMS)
    flags = ["--agent", "thinker", "-a", "bill=bill", "--turn-seconds", 1, "--label", "b"]
    cli("eval", "--game", "sums", *flags, "--out", "alone")
    shutil.move("alone", "study")
    assert [row["agent"] for row in cli("leaderboard", "study", "--json").rows] == ["a", "b", "Elder"]
    rows = sweep(agent("a") + agent("b") + SUMS, "--json").rows
    assert ([row["run"] for row in rows], asked()) == (["study/sums-a", "study/alone"], 32)


def test_the_spaces_in_a_label_make_no_new_agent(sweep):
    sweep(agent("a b") + SUMS)
    assert (sweep(agent("a\xa0b ") + SUMS).exit_code, asked()) == (0, 16)


def test_a_run_without_a_label_can_be_given_one(sweep):
    sweep(THINKER + SUMS)
    assert ([row["agent"] for row in sweep(agent("low") + SUMS, "--json").rows], asked()) == (["low"], 16)


@pytest.mark.parametrize("text", [agent("a") + agent("a") + SUMS, agent(" ") + SUMS])
def test_a_label_tells_agents_apart(sweep, text):
    done = sweep(text)
    assert done.exit_code == 2 and "label" in done.stderr and not Path("study").exists()


def test_resuming_adds_repeats_and_never_drops_any(sweep, cli):
    sweep(agent("a") + SUMS)
    [row] = cli("resume", "study/sums-a", "--repeats", 3, "--json").rows
    assert (row["agent"], row["episodes"], asked()) == ("a", 12, 48)
    before = files("study")
    assert "can only grow" in cli("resume", "study", "--repeats", 2).stderr
    assert files("study") == before


def test_a_dry_run_counts_only_what_is_missing(sweep):
    sweep(agent("a") + SUMS)
    before, text = files("study"), "repeats = 2\nmax_cost = 5\n" + agent("a") + agent("b") + SUMS
    rows = sweep(text, "--dry-run", "--json").rows
    assert [(len(row["episodes"]), round(row["cost"]["expected_usd"], 6)) for row in rows] == [
        (4, 1.6),
        (8, 3.2),
    ]
    lines = sweep(text, "--dry-run").stdout.splitlines()
    assert lines[0] == "2 runs, 12 episodes to play, 4 finished already"
    assert lines[5].split()[-2:] == ["$4.80", "$3.40"]
    assert files("study") == before


def test_a_dry_run_gives_the_worst_case_in_time_and_what_prices_and_limits_tell(sums, plugin, cli):
    @attrs.frozen
    class Priced(wbench.Agent):
        name = "priced"

        async def play(self, seat):
            pass

        def price_tokens(self, input_tokens, output_tokens):
            return input_tokens + 2 * output_tokens

    class Hooks:
        @wbench.hookimpl
        def wbench_agents(self):
            return [Priced]

    plugin(Hooks())
    flags = ["--agent", "priced", "--jobs", 3, "--max-tokens", 100, "--dry-run", "--json"]
    [row] = cli("eval", "--game", "sums", *flags).rows
    assert row["worst_case_seconds"] == 120
    assert row["cost"]["first_prompts_usd"] == 4 * (len(row["prompt"]) // 4)
    assert (row["cost"]["limit_usd"], row["cost"]["expected_usd"]) == (800, None)


def test_a_run_keeps_its_puzzles_when_the_order_changes_and_grows_by_the_new_one(sweep):
    sweep("puzzles = ['p.2', 'p.4']\n" + agent("a") + SUMS)
    for limit, ids in [(2, ["p.2", "p.4"]), (3, ["p.1", "p.2", "p.4"])]:
        assert sweep(f"limit = {limit}\n" + agent("a") + SUMS).exit_code == 0
        assert [puzzle.id for puzzle in wbench.Run("study/sums-a").puzzles] == ids


def test_a_run_keeps_its_puzzles_when_a_new_version_ships_other_generated_ones(sweep, monkeypatch, caplog):
    sweep("limit = 2\n" + agent("a") + SUMS)
    old, reference = wbench.Run("study/sums-a").puzzles, toy.Sums().reference().of("p.1")
    fresh = [wbench.Puzzle(name, {"target": 60}, reference=reference) for name in ("p.1", "x", "y")]
    monkeypatch.setattr(toy.Sums, "version", "2", raising=False)
    monkeypatch.setattr(toy.Sums, "puzzles", lambda *_: fresh)
    for repeats in (2, 3):
        assert sweep(f"repeats = {repeats}\n" + agent("a") + SUMS).exit_code == 0
    run = wbench.Run("study/sums-a")
    assert (run.puzzles, len(run.results), wbench.audit(run.path)[0].differences) == (old, 6, ())
    assert "keeps its own puzzles" in caplog.text
