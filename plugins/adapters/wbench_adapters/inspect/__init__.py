"""Every installed game as the Inspect task `wbench/<game>`. Inspect imports this through an entry point."""

from wbench_adapters.inspect.tasks import register_games

__all__ = ["register_games"]

register_games()
