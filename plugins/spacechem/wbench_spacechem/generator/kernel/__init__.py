"""The kernels that evolve a machine together with its inputs."""
