# Runs the contract suite on a released agy. The model is scripted, so this needs no
# account and no secret.
name: contract

on:
  schedule:
    - cron: "23 5 * * *"
  workflow_dispatch:
    inputs:
      version:
        description: A release of agy, such as 1.5.14. The latest if empty.
        type: string

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  contract:
    name: ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, asset: agy_cli_linux_x64.tar.gz, exe: "" }
          - { os: macos-latest, asset: agy_cli_mac_arm64.tar.gz, exe: "" }
          - { os: windows-latest, asset: agy_cli_windows_x64.zip, exe: .exe }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      CGO_ENABLED: "0"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          # A job that runs a downloaded program saves nothing for other jobs.
          cache: false

      # No hash is pinned, since the purpose is to meet each new release. The archive must
      # match the SHA-256 that GitHub's API lists for it. That catches a damaged download,
      # and trusts whoever can publish in Google's repository. Only this step is given
      # the token, and it does not start agy.
      - name: Download agy
        working-directory: ${{ runner.temp }}
        env:
          GH_TOKEN: ${{ github.token }}
          REPOSITORY: google-antigravity/antigravity-cli
          VERSION: ${{ inputs.version }}
          ASSET: ${{ matrix.asset }}
          EXE: ${{ matrix.exe }}
        run: |
          tag=${VERSION:-$(gh api "repos/$REPOSITORY/releases/latest" --jq .tag_name)}
          listed=$(gh api "repos/$REPOSITORY/releases/tags/$tag" --jq '.assets[] | select(.name == env.ASSET) | .digest')
          gh release download "$tag" --repo "$REPOSITORY" --pattern "$ASSET"
          actual=sha256:$(openssl dgst -sha256 -r "$ASSET" | cut -c1-64)
          if [ "$actual" != "$listed" ]; then
            echo "::error::$ASSET of $tag has $actual, but the release lists '$listed'"
            exit 1
          fi
          mkdir agy
          case $ASSET in
            *.zip) unzip -q "$ASSET" -d agy ;;
            *) tar -xzf "$ASSET" -C agy ;;
          esac
          mv "agy/antigravity$EXE" "agy/agy$EXE"
          echo "agy $tag, $ASSET, $actual" >>"$GITHUB_STEP_SUMMARY"

      - name: Allow the sandbox's namespaces
        if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0

      - name: Run the suite
        env:
          AGY_WRAP_TEST_AGY: ${{ runner.temp }}/agy/agy${{ matrix.exe }}
          KEEP: ${{ runner.temp }}/kept
        run: go test ./internal/test/contract -v -count=1 -timeout 40m -keep "$KEEP"

      - name: Upload the streams and databases
        if: failure()
        uses: actions/upload-artifact@v5
        with:
          name: contract-${{ matrix.os }}
          path: ${{ runner.temp }}/kept
          # agy's files are under .gemini.
          include-hidden-files: true
          retention-days: 14
