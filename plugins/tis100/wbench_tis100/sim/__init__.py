"""Python around the kernels: machines, random tests, failures and verdicts."""
