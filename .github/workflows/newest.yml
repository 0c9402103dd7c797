# wbench keeps up with other libraries' releases. A failure here comes before users meet it.
name: Newest releases

on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  newest:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        check: [.ci/run, .ci/full numba_ends beside_vllm, .ci/full harnesses training]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Lift the upper bounds, so that each library's newest release is tried
        run: sed -i -E 's/,<[0-9.]+"/"/g' pyproject.toml
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: ${{ matrix.check }}
        env:
          WBENCH_CHROMIUM: /usr/bin/google-chrome
