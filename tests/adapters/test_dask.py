import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

import wbench
from tests.core.agents import Thinker, outcomes, requests
from tests.processes import wait_until

distributed = pytest.importorskip("distributed", reason="needs the extra dask")


@pytest.fixture(scope="module")
def cluster():
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=4, **loopback) as cluster:
        yield {"executor": "dask", "executor_options": {"address": cluster.scheduler_address}}


def test_a_local_cluster_gives_the_local_results(sums, tmp_path):
    here = wbench.evaluate(sums, Thinker(), turn_seconds=1, out=tmp_path / "here")
    on_dask = {"executor": "dask", "executor_options": {"workers": 1}}
    there = wbench.evaluate(sums, Thinker(), turn_seconds=1, out=tmp_path / "there", **on_dask)
    assert there.results == here.results
    assert list(there.events("p.1.0")) == list(here.events("p.1.0"))


def test_a_cost_limit_stops_the_workers(sums, cluster, tmp_path):
    agent = Thinker(bill=tmp_path / "bill", delay=2)
    run = wbench.evaluate(sums, agent, limit=1, max_cost=0.05, out=tmp_path / "run", **cluster)
    assert run.unfinished == 1
    with distributed.Client(cluster["executor_options"]["address"]) as client:
        wait_until(
            lambda: not any(client.run(lambda dask_worker: dask_worker.state.executing_count).values())
        )
    assert len(requests(tmp_path / "bill")) < 4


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
