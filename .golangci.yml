version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - lll
    - misspell
    - nakedret
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - wastedassign
  settings:
    lll:
      line-length: 120
      tab-width: 4
    nakedret:
      max-func-lines: 0
    gocritic:
      enabled-checks: [ruleguard]
      settings:
        ruleguard:
          failOn: all
          rules: ${base-path}/e2e/lint/rules.go
    errcheck:
      # Closing what was only read cannot lose data; files that are written have their Close checked.
      exclude-functions:
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - (net.Conn).Close
        - (*os.File).Close
        - (*os.Root).Close
        - (*database/sql.Rows).Close
        - (*database/sql.DB).Close
        - (*vet.invalid/vet/internal/sqldb.DB).Close
        - (*vet.invalid/vet/registry.Registry).Close
        - (*io.PipeReader).Close
        - (io/fs.File).Close
        - (net.Listener).Close
        - (*net.UnixListener).Close
        - (*net.conn).Close
        - (*vet.invalid/vet/dynamic/internal/agent.stream).Close
        - golang.org/x/sys/unix.Close
        - os.Remove
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
  exclusions:
    rules:
      # Errors end with a line that says what to do next, and may quote a server.
      - linters: [revive]
        text: "error-strings"
issues:
  max-same-issues: 0
  max-issues-per-linter: 0
  uniq-by-line: false
formatters:
  enable: [gofmt]
