"""The numba kernels: test generators, the stepping simulator and the lane simulator.

Only `rules` can be imported without numba.
"""
