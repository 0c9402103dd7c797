"""Step play with Spatial-Gym's actions, observations and rewards. Importing this registers the environment.

env = gymnasium.make("wbench_sparc.gym:wbench/SpatialGym-v0")
envs = gymnasium.make_vec("wbench_sparc.gym:wbench/SpatialGym-v0", num_envs=256)
"""

from wbench import require_extra

require_extra("gymnasium", "gymnasium")

import gymnasium  # noqa: E402

gymnasium.register(
    "wbench/SpatialGym-v0",
    entry_point="wbench_sparc.gym.environments:SpatialEnv",
    vector_entry_point="wbench_sparc.gym.environments:SpatialVectorEnv",
)
