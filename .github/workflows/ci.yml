name: CI

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    name: Build the release's files
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    container: debian:12
    steps:
      - run: apt-get -qq update && apt-get -qq install --no-install-recommends git ca-certificates make
      - uses: actions/checkout@v4
      - run: make dist
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          if-no-files-found: error
          path: build/dist
      - uses: actions/upload-artifact@v4
        with:
          name: guestbench-windows
          if-no-files-found: error
          path: |
            build/guestbench.exe
            build/guestbench.tar.gz

  linux:
    name: Lint and test
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    # The tests make namespaces and run Podman.
    container:
      image: debian:12
      options: --privileged --init
      env:
        # Tells Podman to leave the root cgroup, without which cgroup v2 gives it no controllers.
        container: oci
    steps:
      - run: apt-get -qq update && apt-get -qq install --no-install-recommends git ca-certificates bzip2 curl
      # The checkout belongs to the runner's user, and the job runs as root.
      - run: git config --system --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
        with:
          # A test builds release 0.1.0 from the history.
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run

  release:
    name: Publish
    if: github.ref_type == 'tag'
    needs: [build, linux]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - name: Check that the tag names the version that was built
        run: test -e "dist/guestbench-${GITHUB_REF_NAME#v}-windows.zip"
      - run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

  wsl:
    name: Boot on real WSL
    needs: build
    runs-on: windows-2025
    timeout-minutes: 45
    defaults:
      run:
        shell: pwsh
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: guestbench-windows
      - run: wsl.exe --update
      - name: Boot three variants, and leave the machine as it was
        run: |
          $config = Join-Path $HOME '.wslconfig'
          Set-Content $config "[wsl2]`r`nmemory=3GB"
          $hash = (Get-FileHash $config).Hash
          $distributions = "$(wsl.exe --list --all --quiet)"

          ./guestbench.exe boot --yes --profile quick --boots 4 --out results `
            --variant stock --variant nomit --cmdline mitigations=off --variant wsl1 --wsl-version 1
          if ($LASTEXITCODE -ne 0) { throw "boot ended with status $LASTEXITCODE" }

          if ((Get-FileHash $config).Hash -ne $hash) { throw '.wslconfig has changed' }
          if (Test-Path "$config.*-*") { throw 'files were left beside .wslconfig' }
          if ("$(wsl.exe --list --all --quiet)" -ne $distributions) { throw 'a distribution was left' }
      - name: Import by hand, and launch with no arguments
        run: |
          wsl.exe --import by-hand by-hand guestbench.tar.gz --version 2
          if ($LASTEXITCODE -ne 0) { throw 'the import failed' }
          wsl.exe -d by-hand
          if ($LASTEXITCODE -ne 0) { throw "the suite ended with status $LASTEXITCODE" }
      - name: Report
        run: ./guestbench.exe compare results/stock results/nomit --format markdown >> $env:GITHUB_STEP_SUMMARY
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: wsl-results
          path: results
