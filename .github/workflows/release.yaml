name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  CARGO_TERM_COLOR: always
  RUSTUP_TOOLCHAIN: "1.95"

defaults:
  run:
    shell: bash

jobs:
  plugin:
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    strategy:
      matrix:
        include:
          # With musl it is linked statically, and so runs on any Linux.
          - {name: linux-amd64, runner: ubuntu-24.04, target: x86_64-unknown-linux-musl}
          - {name: linux-arm64, runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl}
          - {name: darwin-amd64, runner: macos-15, target: x86_64-apple-darwin}
          - {name: darwin-arm64, runner: macos-15, target: aarch64-apple-darwin}
          - {name: windows-amd64, runner: windows-2025, target: x86_64-pc-windows-msvc}
    env:
      TARGET: ${{ matrix.target }}
      CC_aarch64_unknown_linux_musl: musl-gcc
      # Or the plugin would need Visual C++'s runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes musl-tools
      - run: cargo xtask release --only plugin --tag "$GITHUB_REF_NAME" --out dist --target "$TARGET"
      - name: Look up a host name on other distributions
        if: runner.os == 'Linux'
        run: |
          tar -xzf dist/*.tar.gz -C "$RUNNER_TEMP"
          for image in alpine:3 buildpack-deps:bullseye-curl fedora:latest; do
            said=$(docker run --rm --network none --volume "$RUNNER_TEMP:/plugin:ro" "$image" \
              /plugin/kubectl-tcaplus status --server http://localhost:1 2>&1) || true
            grep -i refused <<<"$said"
          done
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: dist
          if-no-files-found: error

  images:
    # Nothing is pushed until the tag has been checked and every plugin is built.
    needs: plugin
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    permissions:
      contents: read
      packages: write
    strategy:
      matrix:
        include:
          - {arch: amd64, runner: ubuntu-24.04}
          - {arch: arm64, runner: ubuntu-24.04-arm}
    env:
      ARCH: ${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo xtask image --registry "ghcr.io/${GITHUB_REPOSITORY,,}" --tag "${GITHUB_REF_NAME#v}-$ARCH"
      - name: Push the images
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          for operator in owned-operator external-operator; do
            docker push "ghcr.io/${GITHUB_REPOSITORY,,}/$operator:${GITHUB_REF_NAME#v}-$ARCH"
          done

  publish:
    needs: images
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Build the chart, the manifests and the checksums
        run: |
          home=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY
          cargo xtask release --only manifests --out dist --registry "ghcr.io/${GITHUB_REPOSITORY,,}" \
            --homepage "$home" --url "$home/releases/download/$GITHUB_REF_NAME"
      - name: Join both architectures under one tag, and draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          for operator in owned-operator external-operator; do
            image=ghcr.io/${GITHUB_REPOSITORY,,}/$operator:${GITHUB_REF_NAME#v}
            docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
          done
          gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
