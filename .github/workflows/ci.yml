name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

  newest-ffmpeg:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/test-newest-ffmpeg

  platforms:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/check-platforms

  arm:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/test-arm

  dma-buf:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    container: rust:bookworm
    steps:
      - uses: actions/checkout@v4
      - run: scripts/test-dma-buf

  console:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    container: rust:bookworm
    steps:
      - uses: actions/checkout@v4
      - run: scripts/test-console

  headset:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    container: rust:bookworm
    steps:
      - uses: actions/checkout@v4
      - run: scripts/test-headset

  macos:
    runs-on: macos-15
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: brew install pkgconf ffmpeg-full libass
      # Only this formula has the filters and encoders that the tests make their clips with, and it is not linked.
      - run: brew link --force --overwrite ffmpeg-full
      - run: scripts/test

  downloads:
    uses: ./.github/workflows/downloads.yml
