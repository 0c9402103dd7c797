"""A design is one reactor's two programs and its features, packed for kernels."""
