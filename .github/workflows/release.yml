# For a tag, this builds the wheels, the sdist and the plain binaries, and attaches them to a draft release.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, system: x86_64-linux }
          - { os: ubuntu-24.04-arm, system: aarch64-linux }
          - { os: macos-15, system: aarch64-macos }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: ci/wheel dist
      - name: Pack the wheel's binary on its own
        env:
          SYSTEM: ${{ matrix.system }}
        run: |
          python -m venv installed
          installed/bin/pip install dist/*.whl
          installed/bin/mlir-crash --version
          cp installed/bin/mlir-crash .
          tar -czf "dist/mlir-crash-$GITHUB_REF_NAME-$SYSTEM.tar.gz" mlir-crash LICENSE
      - name: Keep one sdist
        if: matrix.system != 'x86_64-linux'
        run: rm dist/mlir_crash-*.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: dist

  release:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
