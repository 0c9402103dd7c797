"""The executor `dask`. Its library is imported only when it is used."""

from contextlib import AbstractAsyncContextManager, AbstractContextManager

import attrs
from attrs.validators import gt

import wbench
from wbench.kit import Workers


@attrs.frozen
class DaskExecutor(wbench.Executor):
    """A Dask cluster, local or at a scheduler's address. Needs the extra `dask`."""

    name = "dask"
    packages = ("distributed",)

    address: str | None = wbench.option(None, "The scheduler, as tcp://HOST:PORT. By default a local one.")
    workers: int = wbench.option(2, "Processes of the local cluster.", gt(0))

    def open(self, game: wbench.Game, agent: wbench.Agent) -> AbstractAsyncContextManager[wbench.RunEpisode]:
        wbench.require_extra("dask", "distributed")
        from wbench_adapters.dask_cluster import playing_episodes

        return playing_episodes(self.address, self.workers, agent)

    def open_workers(self, jobs: int | None) -> AbstractContextManager[Workers]:
        wbench.require_extra("dask", "distributed")
        from wbench_adapters.dask_cluster import working

        return working(self.address, self.workers, jobs)
