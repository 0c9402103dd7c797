name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The tests read the last release's docs from the history.
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Let bubblewrap make namespaces, which Ubuntu's AppArmor forbids
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
        env:
          WBENCH_CHROMIUM: /usr/bin/google-chrome # Ubuntu's chromium is a snap, which cannot read /tmp.

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        system: [windows-2025, macos-15]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install -e ".[llm,test]"
      - run: wbench eval --game sparc
      - if: runner.os == 'Windows'
        run: python .ci/players_path.py
      - run: >-
          pytest -q tests/core/episode tests/core/store/test_stability.py tests/core/solutions tests/adapters/llm
          tests/tis100/formats tests/tis100/sim tests/spacechem/formats tests/spacechem/sim
