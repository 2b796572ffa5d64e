version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gocritic, misspell, nilerr, nolintlint, revive, unconvert, wastedassign]
  settings:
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
formatters:
  enable: [gofmt]
