name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    # As root in Debian, .ci/run installs Slurm, Chromium and Firefox for their tests.
    container: python:3.14-bookworm
    timeout-minutes: 50
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - run: .ci/run
        env:
          DARKMAP_TEST_SLURM: all # send every job of the smoke run through Slurm

  conda:
    runs-on: ubuntu-latest # which has conda
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: .ci/conda
