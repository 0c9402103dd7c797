"""The numba kernels: keyed draws, true yields, readings and the optimiser's choice of a well."""
