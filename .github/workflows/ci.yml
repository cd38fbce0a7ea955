name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    # Fixes the versions of Rust, Wine and the linters.
    container: rust:1.95-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # scripts/setup builds actionlint with Go.
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      # What the oldest supported compiler writes, every later SourceMod runs.
      - name: Download SourceMod's compiler
        env:
          DROP: https://sm.alliedmods.net/smdrop/1.10
        run: |
          latest=$(curl --fail --silent --show-error --retry 3 "$DROP/sourcemod-latest-linux")
          curl --fail --silent --show-error --retry 3 --output "$RUNNER_TEMP/sourcemod.tar.gz" "$DROP/$latest"
          tar -xzf "$RUNNER_TEMP/sourcemod.tar.gz" -C "$RUNNER_TEMP" addons/sourcemod/scripting
          echo "SPCOMP=$RUNNER_TEMP/addons/sourcemod/scripting/spcomp" >>"$GITHUB_ENV"
      - run: .ci/run
      # The release tests wrote these archives and checked them.
      - uses: actions/upload-artifact@v5
        with:
          name: archives
          path: target/dist/
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: test
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      GH_REPO: ${{ github.repository }}
      GH_TOKEN: ${{ github.token }}
      TAG: ${{ github.ref_name }}
    steps:
      - uses: actions/download-artifact@v6
        with:
          name: archives
      - name: Check that the tag is the version in Cargo.toml
        run: sha256sum --check "nojump_boost_fix-${TAG#v}"-{linux.tar.gz,windows.zip,symbols.tar.gz}.sha256
      - name: Attach the archives
        run: |
          gh release view "$TAG" || gh release create "$TAG" --verify-tag --generate-notes
          gh release upload "$TAG" nojump_boost_fix-* --clobber
