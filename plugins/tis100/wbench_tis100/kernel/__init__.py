"""The numba kernels: the stepping simulator and the lane simulator."""
