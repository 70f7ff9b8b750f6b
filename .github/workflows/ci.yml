name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    # Debian 12 packages all three of the MLIR versions that the tests use.
    container:
      image: rust:1.95-bookworm
      options: --init
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: rustup component add clippy rustfmt
      - run: ci/lint
      - run: ci/test
      - run: ci/install-check

  # On these machines the program runs for real, where ci/other-systems can only emulate or type-check it.
  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo test --workspace --locked
      - run: cargo build --locked
      - name: Install an MLIR with the example's bug, and one with its fix
        run: |
          micromamba create --yes --prefix "$RUNNER_TEMP/old" --channel conda-forge mlir=19
          micromamba create --yes --prefix "$RUNNER_TEMP/new" --channel conda-forge mlir=22
      - name: Reduce a crash, and check it on both
        working-directory: ${{ runner.temp }}
        env:
          OLD_OPT: ${{ runner.temp }}/old/bin/mlir-opt
          NEW_OPT: ${{ runner.temp }}/new/bin/mlir-opt
        run: |
          "$GITHUB_WORKSPACE/ci/smoke-test" "$GITHUB_WORKSPACE/target/debug/mlir-crash"
