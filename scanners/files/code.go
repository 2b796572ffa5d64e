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

// readCode applies the rules about code. What it cannot read becomes a gap.
func (j *job) readCode(ctx context.Context) {
	previousLimit := debug.SetMemoryLimit(500 << 20)
	defer debug.SetMemoryLimit(previousLimit)
	parser := &syntax.Parser{
		Worker: []string{sandbox.Helper, ParseCommand},
		Python: interpreter("python3"),
		Node:   interpreter("node"),
	}
	defer parser.Close()

	found := code.Scan(ctx, code.Job{
		Files:   os.DirFS(j.app),
		Own:     j.own,
		Built:   j.builtProgram(),
		Parser:  parser,
		Cache:   filescan.CachePath,
		Version: j.request.Version,
	})
	j.report(found.Findings...)
	j.result.Gaps = append(j.result.Gaps, found.Gaps...)
	j.result.Destinations = found.Destinations
	j.result.Fresh = found.Fresh
}

// builtProgram returns the file that vet compiled from a Go server's source, or "" for any other server.
func (j *job) builtProgram() string {
	if goMainPackage() == "" || len(j.request.Command) == 0 {
		return ""
	}
	return strings.TrimPrefix(j.request.Command[0], j.app+"/")
}

// interpreter returns the path of a program, or "" if it is not installed.
// It does not use the PATH, which begins with folders of the submission.
func interpreter(name string) string {
	for _, folder := range []string{"/usr/bin/", "/usr/local/bin/"} {
		if program, err := exec.LookPath(folder + name); err == nil {
			return program
		}
	}
	return ""
}
