name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      OPENBLAS_NUM_THREADS: 1
      OMP_NUM_THREADS: 1
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - if: runner.os == 'Linux'
        run: make test PYTHON=python
        env:
          CHROMIUM: google-chrome
      # The stored outputs were printed on Linux, so elsewhere nbval only runs the notebooks and their own checks.
      - if: runner.os != 'Linux'
        shell: bash
        run: |
          python -m pip install -c constraints.txt -e '.[test]'
          python -m pytest -q -n 2 -p no:nbval --dist worksteal --doctest-modules lddmlib lddmkit tests
          python -m pytest -q -n 2 --dist loadscope --nbval-lax --nbval-current-env --nbval-cell-timeout 300 notebooks
