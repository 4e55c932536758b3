name: Downloads

on: workflow_call

permissions:
  contents: read

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: linux, runner: ubuntu-24.04, kinds: linux source }
          - { name: windows, runner: ubuntu-24.04, kinds: windows }
          - { name: macos-arm, runner: macos-15, kinds: macos }
          - { name: macos-intel, runner: macos-15-intel, kinds: macos }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 150
    steps:
      - uses: actions/checkout@v4
        with:
          # Cargo and pip clone this checkout, which they cannot do with a shallow one.
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
      - if: runner.os == 'macOS'
        run: brew install pkgconf ffmpeg
      # The test of the bare root needs a user namespace.
      - if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - uses: actions/cache@v4
        with:
          key: ffmpeg-${{ matrix.name }}-${{ hashFiles('packaging/sources.tsv', 'packaging/recipes.sh', 'packaging/toolchain.sh', 'packaging/lazy_library.h') }}
          path: |
            target/bundles/sources
            target/bundles/*/prefix
            target/bundles/*/*.stamp
      - run: scripts/package ${{ matrix.kinds }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: dist/
