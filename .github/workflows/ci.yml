name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    name: Build, lint and test
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    # The tests make namespaces and run Podman.
    container:
      image: debian:12
      options: --privileged --init
    steps:
      - run: apt-get -qq update && apt-get -qq install --no-install-recommends git ca-certificates bzip2 curl
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run
      - uses: actions/upload-artifact@v4
        with:
          name: guestbench-windows
          if-no-files-found: error
          path: |
            build/guestbench.exe
            build/guestbench.tar.gz

  wsl:
    name: Boot on real WSL
    needs: linux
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
