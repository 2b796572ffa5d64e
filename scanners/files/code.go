package files

import (
	"context"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"strings"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/scanners/internal/code"
	"vet.invalid/vet/scanners/internal/filescan"
	"vet.invalid/vet/scanners/internal/syntax"
	"vet.invalid/vet/scanners/internal/syntax/javascript"
)

// ParseCommand is the argument on which vet-scan is to call Parse.
const ParseCommand = "parse"

// Parse reads JavaScript for the scan that started this process.
func Parse(in io.Reader, out io.Writer) error { return javascript.Serve(in, out) }

func (j *job) readCode(ctx context.Context) error {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(500 << 20))
	parser := &syntax.Parser{Worker: []string{sandbox.Helper, ParseCommand}, Python: interpreter("python3"), Node: interpreter("node")}
	defer parser.Close()
	reading := code.Job{Files: os.DirFS(j.app), Own: j.own, Parser: parser, Cache: filescan.CachePath, Version: j.Version}
	if os.Getenv("VET_GO_MAIN") != "" && len(j.Command) > 0 {
		reading.Built = strings.TrimPrefix(j.Command[0], j.app+"/")
	}
	found := code.Scan(ctx, reading)
	j.Findings, j.Gaps = append(j.Findings, found.Findings...), append(j.Gaps, found.Gaps...)
	j.Destinations, j.Fresh = found.Destinations, found.Fresh
	return nil
}

// interpreter does not use the PATH, which begins with folders of the submission.
func interpreter(name string) string {
	for _, folder := range []string{"/usr/bin/", "/usr/local/bin/"} {
		if program, err := exec.LookPath(folder + name); err == nil {
			return program
		}
	}
	return ""
}
