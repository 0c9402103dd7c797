"""Python around the kernel: loading a factory, running it, explaining its end, and judging it."""
