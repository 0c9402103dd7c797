import functools
import itertools
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

import wbench
from tests.core.agents import Thinker, outcomes, requests
from tests.processes import started, wait_until
from wbench_adapters.dask_executor import DaskExecutor

distributed = pytest.importorskip("distributed", reason="needs the extra dask")
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(n_workers=2, threads_per_worker=4, **LOOPBACK) as cluster:
        yield {"executor": "dask", "executor_options": {"address": cluster.scheduler_address}}


def wait_until_idle(address):
    with distributed.Client(address) as client:
        wait_until(
            lambda: not any(client.run(lambda dask_worker: dask_worker.state.executing_count).values())
        )


def test_a_local_cluster_gives_the_local_results(sums, tmp_path):
    here = wbench.evaluate(sums, Thinker(), turn_seconds=1, out=tmp_path / "here")
    on_dask = {"executor": "dask", "executor_options": {"workers": 1}}
    there = wbench.evaluate(sums, Thinker(), turn_seconds=1, out=tmp_path / "there", **on_dask)
    assert there.results == here.results
    assert list(there.events("p.1.0")) == list(here.events("p.1.0"))


def test_a_cost_limit_stops_the_workers_and_counts_their_replies_in_flight(sums, cluster, tmp_path):
    agent = Thinker(bill=tmp_path / "bill", delay=1)
    run = wbench.evaluate(sums, agent, limit=2, max_cost=0.05, out=tmp_path / "run", **cluster)
    wait_until_idle(cluster["executor_options"]["address"])
    assert run.unfinished == 2
    assert run.usage.cost_usd == pytest.approx(0.1 * len(requests(tmp_path / "bill")))


def test_a_killed_runners_episodes_stop_on_the_workers(cluster, tmp_path):
    address = cluster["executor_options"]["address"]
    options = ["-a", f"bill={tmp_path / 'bill'}", "-a", "delay=1000", "--out", tmp_path / "run"]
    flags = ["--game", "sums", "--agent", "thinker", "--minutes", 100, "--executor", "dask"]
    with started("tests.core.agents", "eval", *flags, "-e", f"address={address}", *options) as process:
        wait_until(lambda: requests(tmp_path / "bill"), process)
    wait_until_idle(address)


def test_a_rejected_puzzle_stops_no_other(sums, cluster, tmp_path):
    run = wbench.evaluate(sums, Thinker(rejects=("p.1",)), jobs=1, out=tmp_path / "run", **cluster)
    assert [result.ending for result in run.results] == ["fault", "stopped", "stopped", "stopped"]


@pytest.mark.full
def test_a_lost_scheduler_is_one_line(tmp_path):
    with distributed.LocalCluster(n_workers=1, threads_per_worker=4, **LOOPBACK) as cluster:
        options = ["-a", f"bill={tmp_path / 'bill'}", "-a", "delay=1000", "--out", tmp_path / "run"]
        on_dask = ["--executor", "dask", "-e", f"address={cluster.scheduler_address}"]
        with started(
            "tests.core.agents", "eval", "--game", "sums", "--agent", "thinker", *options, *on_dask
        ) as process:
            wait_until(lambda: requests(tmp_path / "bill"), process)
            cluster.sync(cluster.scheduler.close)
            said = process.communicate(timeout=120)[1]
    assert process.returncode == 2
    assert [line[:35] for line in said.splitlines()[1:]] == ["Error: The Dask scheduler was lost."]


def test_a_killed_workers_episodes_continue_elsewhere(sums, cluster, tmp_path):
    bill, settings = tmp_path / "bill", {"turn_seconds": 1}
    with ThreadPoolExecutor(1) as thread:
        agent = Thinker(bill=bill, delay=0.5)
        running = thread.submit(wbench.evaluate, sums, agent, out=tmp_path / "run", **settings, **cluster)
        log = tmp_path / "run/episodes/p.1.0.jsonl"
        wait_until(lambda: running.done() or (log.exists() and log.read_text().count('"turn"') >= 2))
        victim = next(line.split()[2] for line in bill.read_text().splitlines() if line.startswith("p.1 "))
        os.kill(int(victim), signal.SIGKILL)
        run = running.result()
    assert run.results[0].resumes == 1
    assert requests(bill).count(("p.1", "1")) == requests(bill).count(("p.1", "2")) == 1
    assert outcomes(run) == outcomes(wbench.evaluate(sums, Thinker(), out=tmp_path / "calm", **settings))


def die_once(marker, value):
    if not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return value


def test_work_comes_back_in_order_though_a_worker_is_lost(cluster, tmp_path):
    with DaskExecutor(**cluster["executor_options"]).open_workers(None) as workers:
        stream = workers.stream(functools.partial(die_once, tmp_path / "died"), itertools.count())
        assert [stream.take(5 - taken) for taken in range(5)] == [0, 1, 2, 3, 4]
        with pytest.raises(ValueError, match="invalid literal"):
            workers.submit(int, "x").result()
    assert (tmp_path / "died").exists()


@pytest.mark.full
def test_work_that_kills_every_worker_is_one_line():
    with (
        pytest.raises(wbench.UsageError, match="killed several"),
        DaskExecutor(workers=1).open_workers(None) as workers,
    ):
        assert workers.jobs == 1
        workers.submit(os._exit, 1).result()


@pytest.mark.full
def test_a_scheduler_that_is_lost_during_work_is_one_line():
    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as cluster:
        executor = DaskExecutor(address=cluster.scheduler_address)
        with (
            pytest.raises(wbench.UsageError, match="scheduler was lost"),
            executor.open_workers(1) as workers,
        ):
            waiting = workers.submit(int, "1")
            cluster.sync(cluster.scheduler.close)
            waiting.result()
