# goreleaser release --snapshot --clean builds everything into dist/.
version: 2
project_name: agy-wrap

before:
  hooks:
    - go run ./internal/test/outside/extras .extras

builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X agy-wrap/internal/cli.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README*
      - docs/*.md
      - docs/contributing/*.md
      - src: .extras/*
        dst: extras
        strip_parent: true

nfpms:
  - formats: [deb]
    maintainer: The agy-wrap authors
    license: MIT
    section: utils
    description: |-
      drop-in front for agy, the Antigravity CLI
      agy-wrap rewrites a host's prompt, resolves model, effort and resume flags,
      connects the host's MCP servers, and then becomes agy.
    contents:
      - src: .extras/agy-wrap.1.gz
        dst: /usr/share/man/man1/agy-wrap.1.gz
      - src: .extras/agy-wrap.bash
        dst: /usr/share/bash-completion/completions/agy-wrap
      - src: .extras/_agy-wrap
        dst: /usr/share/zsh/vendor-completions/_agy-wrap
      - src: .extras/agy-wrap.fish
        dst: /usr/share/fish/vendor_completions.d/agy-wrap.fish
      - src: .extras/THIRD-PARTY-LICENSES
        dst: /usr/share/doc/agy-wrap/THIRD-PARTY-LICENSES
      - src: LICENSE
        dst: /usr/share/doc/agy-wrap/copyright

checksum:
  name_template: checksums.txt

# Packages are only built. Publishing them would tie the project to one forge.
release:
  disable: true
