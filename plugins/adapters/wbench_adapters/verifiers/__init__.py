"""Every installed game as a task set of verifiers, whose id is `wbench-verifiers`."""
