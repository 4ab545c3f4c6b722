# Pushing the tag vVERSION publishes the binaries that deploy/action downloads.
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
        # Linux builds in an older system, so that the binaries need no newer glibc than 2.35.
        include:
          - { runner: ubuntu-24.04, container: "buildpack-deps:22.04", target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, container: "buildpack-deps:22.04", target: aarch64-unknown-linux-gnu }
          - { runner: macos-latest, container: "", target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 45
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@93cb6efe18208431cddfb8368fd83d5badbf9bfd # v5.0.1
        with:
          persist-credentials: false
      - name: Check that the tag is the version in Cargo.toml
        run: test "$GITHUB_REF_NAME" = "$(deploy/package --tag)"
      - name: Install rustup
        if: matrix.container != ''
        run: |
          curl --proto '=https' --fail --silent --show-error --output "$RUNNER_TEMP/rustup-init" \
            "https://static.rust-lang.org/rustup/dist/$TARGET/rustup-init"
          chmod +x "$RUNNER_TEMP/rustup-init"
          "$RUNNER_TEMP/rustup-init" -y --no-modify-path --default-toolchain none
          echo "$HOME/.cargo/bin" >>"$GITHUB_PATH"
      - run: rustup toolchain install 1.95 --profile minimal
      - run: cargo +1.95 build --release --locked --bin triage
      - name: Try the binary
        run: |
          echo 'a.c:1:10: fatal error: zlib.h: No such file or directory' | target/release/triage explain
      - run: deploy/package target/release/triage "$TARGET" dist
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
