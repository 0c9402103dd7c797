"""Measure how well agents solve and then optimise puzzles.

docs/api.md lists the public API.
"""

from wbench._authoring.check import Finding, check
from wbench._contract.errors import (
    BadMove,
    EpisodeOver,
    IllegalSolution,
    ProviderFault,
    RequestRejected,
    UsageError,
    require_extra,
    unknown,
)
from wbench._contract.formats import BinaryFormat, Skipped, SolutionFormat
from wbench._contract.frontier import covers, frontier, holds_records
from wbench._contract.game import Game, load_suite, verify_text
from wbench._contract.options import fingerprint, option, without_folders
from wbench._contract.records import (
    Call,
    Checks,
    Image,
    Objective,
    Observation,
    PlayStyle,
    Published,
    Puzzle,
    PuzzleReference,
    Reference,
    Score,
    Trace,
    Verdict,
)
from wbench._contract.results import Result, Submission, Usage
from wbench._contract.scorer import Metric, Scorer
from wbench._contract.search import Find, Search, Start
from wbench._contract.session import Session
from wbench._contract.text import printable, read_text, safe_name
from wbench._contract.tools import Tool, tool, tools_of
from wbench._episode.agent import Agent, Play
from wbench._episode.clock import Request
from wbench._episode.contexts import Context, read_contexts
from wbench._episode.events import Event, Sink, Turn
from wbench._episode.executor import Executor, LocalExecutor, RunEpisode
from wbench._episode.judge import Outcome
from wbench._episode.seat import Seat
from wbench._episode.spec import EpisodeSpec, Limits
from wbench._ranking.compare import Difference, compare
from wbench._ranking.fields import Entry
from wbench._ranking.leaderboard import Leaderboard, Table, leaderboard
from wbench._ranking.overview import Placing, overview
from wbench._registry import Registry, registry
from wbench._running.audit import Audit, audit
from wbench._running.improve.batch import SearchProgress
from wbench._running.improve.launch import improve
from wbench._running.improve.summary import Improvement
from wbench._running.launch import evaluate, resume, sweep
from wbench._running.plan import episode_specs
from wbench._running.public_episode import Episode
from wbench._running.rescore import rescore
from wbench._running.runner import Progress
from wbench._scoring.estimating import SuiteEstimate
from wbench._scoring.intervals import Estimate
from wbench._scoring.pareto import ParetoGame, ParetoScorer, new_points, pareto_reward
from wbench._scoring.placing import NearestRecord
from wbench._scoring.table import ScoreTable
from wbench._solutions.finder import SolutionText
from wbench._solutions.reading import read_solutions
from wbench._solutions.verify import Verified, verify
from wbench._store.manifest import Manifest
from wbench._store.run import Run, load_runs, score_table
from wbench.hookspecs import hookimpl

__all__ = [
    "Agent",
    "Audit",
    "BadMove",
    "BinaryFormat",
    "Call",
    "Checks",
    "Context",
    "Difference",
    "Entry",
    "Episode",
    "EpisodeOver",
    "EpisodeSpec",
    "Estimate",
    "Event",
    "Executor",
    "Find",
    "Finding",
    "Game",
    "IllegalSolution",
    "Image",
    "Improvement",
    "Leaderboard",
    "Limits",
    "LocalExecutor",
    "Manifest",
    "Metric",
    "NearestRecord",
    "Objective",
    "Observation",
    "Outcome",
    "ParetoGame",
    "ParetoScorer",
    "Placing",
    "Play",
    "PlayStyle",
    "Progress",
    "ProviderFault",
    "Published",
    "Puzzle",
    "PuzzleReference",
    "Reference",
    "Registry",
    "Request",
    "RequestRejected",
    "Result",
    "Run",
    "RunEpisode",
    "Score",
    "ScoreTable",
    "Scorer",
    "Search",
    "SearchProgress",
    "Seat",
    "Session",
    "Sink",
    "Skipped",
    "SolutionFormat",
    "SolutionText",
    "Start",
    "Submission",
    "SuiteEstimate",
    "Table",
    "Tool",
    "Trace",
    "Turn",
    "Usage",
    "UsageError",
    "Verdict",
    "Verified",
    "audit",
    "check",
    "compare",
    "covers",
    "episode_specs",
    "evaluate",
    "fingerprint",
    "frontier",
    "holds_records",
    "hookimpl",
    "improve",
    "leaderboard",
    "load_runs",
    "load_suite",
    "new_points",
    "option",
    "overview",
    "pareto_reward",
    "printable",
    "read_contexts",
    "read_solutions",
    "read_text",
    "registry",
    "require_extra",
    "rescore",
    "resume",
    "safe_name",
    "score_table",
    "sweep",
    "tool",
    "tools_of",
    "unknown",
    "verify",
    "verify_text",
    "without_folders",
]
