"""Episodes and other work on a Dask cluster. Workers write no files: all comes back to the caller."""

import asyncio
import concurrent.futures
import contextlib
import functools
import logging
import pickle
import uuid
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from typing import Any

import attrs
import distributed

import wbench
from wbench.kit import Workers

dask: Any = distributed  # It has few annotations.
_Finished = tuple[wbench.Outcome | None, list[wbench.Event]] | None

_ATTEMPTS = 5
_CONNECT_SECONDS = 10
_SLOTS_PER_WORKER = 256  # An episode mostly waits for its model, and takes no thread while it does.


@contextlib.asynccontextmanager
async def playing_episodes(
    address: str | None, workers: int, agent: wbench.Agent
) -> AsyncIterator[wbench.RunEpisode]:
    """On the cluster at `address`, or else on so many new `workers` of this machine."""
    async with contextlib.AsyncExitStack() as stack:
        stack.enter_context(_quiet())
        cluster = address or await stack.enter_async_context(
            _local_cluster(workers, threads_per_worker=_SLOTS_PER_WORKER, asynchronous=True)
        )
        with _reaching(address):
            client = await stack.enter_async_context(_client(cluster, asynchronous=True))
        topic = f"wbench-{uuid.uuid4().hex}"
        await client.register_plugin(_Releases(), name=topic)
        try:
            yield _Dispatcher(client, agent, topic).run_episode
        finally:
            if client.status == "running":
                with contextlib.suppress(OSError):
                    await client.unregister_worker_plugin(topic)


@contextlib.contextmanager
def working(address: str | None, workers: int, jobs: int | None) -> Iterator[Workers]:
    """The same for calls that keep a core busy. Dask makes a lost worker's calls again elsewhere."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(_quiet())
        cluster = address or stack.enter_context(_local_cluster(workers, threads_per_worker=1))
        with _reaching(address):
            client = stack.enter_context(_client(cluster))
        try:
            with _naming_a_lost_scheduler(client):
                yield Workers(jobs or sum(client.nthreads().values()), _Pool(client))
        except dask.KilledWorker:
            raise wbench.UsageError(
                "One piece of work killed several Dask workers. Check their memory."
            ) from None


def _local_cluster(workers: int, **settings: object) -> Any:
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    return dask.LocalCluster(
        n_workers=workers, memory_limit=0, silence_logs=logging.CRITICAL, **loopback, **settings
    )


def _client(cluster: object, **settings: object) -> Any:
    return dask.Client(cluster, set_as_default=False, timeout=_CONNECT_SECONDS, **settings)


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """Else one error comes with many tracebacks."""
    with contextlib.ExitStack() as stack:
        for log in map(logging.getLogger, ("distributed", "distributed.client")):
            stack.callback(log.setLevel, log.level)
            log.setLevel(logging.CRITICAL)
        yield


@contextlib.contextmanager
def _reaching(address: str | None) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise wbench.UsageError(f"Cannot reach a Dask scheduler at {address}: {error}") from None


@contextlib.contextmanager
def _naming_a_lost_scheduler(client: Any) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if (
            isinstance(error, concurrent.futures.CancelledError | ConnectionError)
            or client.status != "running"
        ):
            raise wbench.UsageError("The Dask scheduler was lost. Start it and its workers again.") from None
        raise


class _Pool(concurrent.futures.Executor):
    """Calls go as bytes, or Dask would search their arguments for keys of other tasks."""

    def __init__(self, client: Any) -> None:
        self._executor = client.get_executor(pure=False)

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        return self._executor.submit(_call, pickle.dumps(functools.partial(fn, *args, **kwargs)))


def _call(pickled: bytes) -> Any:
    return pickle.loads(pickled)()


class _Releases(distributed.WorkerPlugin):
    """Tells a running task that nobody waits for it. Dask would let it go on spending money."""

    def __init__(self) -> None:
        self.of_running_tasks: dict[object, asyncio.Event] = {}

    def transition(self, key: object, start: str, finish: str, **_: Any) -> None:
        if finish == "executing":
            self.of_running_tasks[key] = asyncio.Event()
        elif released := self.of_running_tasks.pop(key, None):
            released.set()

    def teardown(self, worker: object) -> None:
        for released in self.of_running_tasks.values():
            released.set()


@attrs.frozen
class _Attempt:
    """One try at an episode on one worker. `log` is the runner's copy, and the only one that counts."""

    log: list[wbench.Event]
    sink: wbench.Sink

    def accept(self, position: int, event: wbench.Event) -> None:
        if position == len(self.log):
            self.log.append(event)
            self.sink(event)


class _Dispatcher:
    def __init__(self, client: Any, agent: wbench.Agent, topic: str) -> None:
        self._client, self._agent, self._topic = client, agent, topic
        self._attempts: dict[str, _Attempt] = {}
        client.subscribe_topic(self._topic, self._receive)

    async def run_episode(
        self, spec: wbench.EpisodeSpec, events: Sequence[wbench.Event], sink: wbench.Sink
    ) -> wbench.Outcome:
        log = list(events)
        for _ in range(_ATTEMPTS):
            if outcome := await self._try(spec, _Attempt(log, sink)):
                return outcome
            if (task := asyncio.current_task()) and task.cancelling():
                raise asyncio.CancelledError  # It has wound down, and stays open.
        last_events: list[wbench.Event] = []
        episode = await asyncio.to_thread(wbench.Episode, spec, last_events.append, events=log)
        episode.end("fault", wbench.ProviderFault(f"Its worker was lost {_ATTEMPTS} times."))
        for event in last_events:
            sink(event)
        return await asyncio.to_thread(episode.judge)

    async def _try(self, spec: wbench.EpisodeSpec, attempt: _Attempt) -> wbench.Outcome | None:
        """None if the worker was lost, or the episode has wound down."""
        key = f"episode-{uuid.uuid4().hex}"
        self._attempts[key] = attempt
        # As bytes, or Dask would search the puzzle's data for keys of other tasks.
        job = pickle.dumps((self._agent, spec, attempt.log))
        try:
            with _naming_a_lost_scheduler(self._client):
                future = self._client.submit(_play_on_worker, self._topic, key, job, key=key, pure=False)
                finished = await self._result(future)
                await dask.Event(key, client=self._client).clear()
        except dask.KilledWorker:
            return None
        finally:
            del self._attempts[key]
        if finished is None:
            return None
        outcome, log = finished
        for position, event in enumerate(log):  # The result can overtake the last events.
            attempt.accept(position, event)
        return outcome

    async def _result(self, future: Any) -> _Finished:
        """Passes a request to wind down on to the worker, and then waits for its last events."""
        result: asyncio.Future[_Finished] = asyncio.ensure_future(future)
        try:
            try:
                return await asyncio.shield(result)
            except asyncio.CancelledError as stop:
                if stop.args != (wbench.Executor.WIND_DOWN,):
                    raise
            wind_down = dask.Event(_wind_down_name(future.key), client=self._client)
            await wind_down.set()
            finished = await result
            await wind_down.clear()
            return finished
        finally:
            result.cancel()
            future.release()

    def _receive(self, stamped: tuple[float, Any]) -> None:
        key, position, event = stamped[1]
        if attempt := self._attempts.get(key):
            attempt.accept(position, pickle.loads(event))


def _wind_down_name(key: str) -> str:
    return f"{key}-wind-down"


async def _play_on_worker(topic: str, key: str, job: bytes) -> _Finished:
    worker = dask.get_worker()
    releases = worker.plugins.get(topic)
    if not releases or not (released := releases.of_running_tasks.get(key)):
        return None
    # Dask runs a lost worker's task again with its old arguments, which lack the events since then.
    started = dask.Event(key, client=dask.get_client())
    if await started.is_set():
        return None
    await started.set()
    agent, spec, log = await asyncio.to_thread(pickle.loads, job)

    def sink(event: wbench.Event) -> None:
        worker.log_event(topic, [key, len(log), pickle.dumps(event)])
        log.append(event)

    async def play() -> wbench.Outcome:
        async with wbench.LocalExecutor().open(spec.game, agent) as run_episode:
            return await run_episode(spec, list(log), sink)

    async def follow_runner() -> None:
        await dask.Event(_wind_down_name(key), client=dask.get_client()).wait()
        playing.cancel(wbench.Executor.WIND_DOWN)

    playing, following = asyncio.create_task(play()), asyncio.create_task(follow_runner())
    abandoned = asyncio.create_task(released.wait())
    try:
        await asyncio.wait([playing, abandoned], return_when=asyncio.FIRST_COMPLETED)
        if not playing.done():
            return None
        outcome = None if playing.cancelled() else playing.result()
        return outcome, log
    finally:
        for task in (playing, following, abandoned):
            task.cancel()
