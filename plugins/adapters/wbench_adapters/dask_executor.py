"""The executor `dask`. Its library is imported only when it is used."""

import contextlib
from collections.abc import AsyncIterator

import attrs
from attrs.validators import gt

import wbench


@attrs.frozen
class DaskExecutor(wbench.Executor):
    """A Dask cluster, local or at a scheduler's address. Needs the extra `dask`."""

    name = "dask"
    packages = ("distributed",)

    address: str | None = wbench.option(None, "The scheduler, as tcp://HOST:PORT. By default a local one.")
    workers: int = wbench.option(2, "Processes of the local cluster.", gt(0))

    @contextlib.asynccontextmanager
    async def open(self, game: wbench.Game, agent: wbench.Agent) -> AsyncIterator[wbench.RunEpisode]:
        wbench.require_extra("dask", "distributed")
        from wbench_adapters.dask_cluster import connect, playing_episodes

        async with connect(self.address, self.workers) as client, playing_episodes(client, agent) as play:
            yield play
