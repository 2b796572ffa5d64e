package scanners

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"vet.invalid/vet/internal/files/atomicfile"
	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/scanners/internal/filescan"
)

// FileResult is what was found in a server's files.
type FileResult = filescan.Result

// Files runs helper, the program vet-scan, on a server's files. It runs in a
// sandbox because its parsers meet hostile input. If it fails, that is a gap.
// What it learns of code, and of a whole image, is kept under the folder cache.
func Files(ctx context.Context, runner sandbox.Runner, limits sandbox.Limits, helper, cache, name string, program sandbox.Program) (FileResult, error) {
	version, err := versionOf(helper, program)
	if err != nil {
		return FileResult{}, err
	}
	request, err := json.Marshal(filescan.Request{
		Name: name, Own: program.Own, Command: program.Command,
		Runtime: program.Runtime, RuntimeVersion: program.RuntimeVersion, WholeImage: program.WholeImage, Version: version,
	})
	if err != nil {
		return FileResult{}, err
	}
	var holds workdir.Holds
	defer holds.Release()
	kept, err := keptAt(cache, request, program)
	if err != nil {
		return FileResult{}, err
	}
	var result FileResult
	if text, _ := os.ReadFile(kept); json.Unmarshal(text, &result) == nil && holds.Hold(filepath.Dir(kept)) {
		return result, nil
	}
	spec := sandbox.Spec{
		Task: "scan its files", Layers: program.Layers, Image: program.Image, Command: []string{sandbox.Helper, "scan"}, Dir: sandbox.App, Limits: limits,
		Env:    append([]string{"HOME=" + sandbox.Home}, program.ScanEnv...),
		Files:  map[string]string{filescan.RequestPath: string(request)},
		Mounts: append([]sandbox.Mount{{Host: helper, Path: sandbox.Helper}}, program.ScanMounts...),
	}
	if program.WholeImage {
		spec.Mounts = append(spec.Mounts, sandbox.Mount{Host: program.App, Path: sandbox.App}, sandbox.Mount{Host: program.Layers[0], Path: filescan.ImagePath})
	}
	// An image brings its own interpreters, which could make a scan say anything.
	cache = filepath.Join(cache, "code")
	caching := !program.WholeImage && os.MkdirAll(cache, 0o755) == nil && os.Chmod(cache, 0o755) == nil && holds.Hold(cache)
	if caching {
		spec.Mounts = append(spec.Mounts, sandbox.Mount{Host: cache, Path: filescan.CachePath, Access: sandbox.ReadOnly})
	}
	outcome, err := runner.Run(ctx, spec)
	if err != nil {
		return FileResult{}, err
	}
	result = FileResult{}
	if answered := outcome.Succeeded() && json.Unmarshal(outcome.Stdout, &result) == nil; !answered {
		return FileResult{Gaps: []string{fmt.Sprintf("its files were not scanned: vet-scan %s%s", outcome.Ending, safetext.Quote(outcome.Stderr, 4))}}, nil
	}
	if result.Schema != filescan.Schema {
		return FileResult{}, fmt.Errorf("%s is from another version of vet\n  next: install both programs again", helper)
	}
	if caching {
		_ = filescan.Store(cache, program.App, version, result.Fresh) // a cache that cannot be written costs only time
	}
	result.Fresh = nil
	if text, err := json.Marshal(result); err == nil && len(result.Gaps) == 0 && os.MkdirAll(filepath.Dir(kept), 0o700) == nil {
		_ = atomicfile.Write(kept, filepath.Dir(kept), bytes.NewReader(text))
	}
	return result, nil
}

// keptAt names a file for all that a result depends on.
func keptAt(cache string, request []byte, program sandbox.Program) (string, error) {
	image, err := program.Image.Digest()
	key := sha256.Sum256(fmt.Appendf(nil, "%s %s %q", image, request, program.ScanEnv))
	return filepath.Join(cache, "scans", fmt.Sprintf("%x", key), "result.json"), err
}

// versionOf changes with the rules, which are compiled into helper, and with the interpreter that parses for them.
func versionOf(helper string, program sandbox.Program) (string, error) {
	file, err := os.Open(helper)
	if err != nil {
		return "", err
	}
	defer file.Close()
	// A Go program begins with its layout and its build ID, which is a digest of the rest.
	const head = 64 << 10
	sum := sha256.New()
	_, err = io.Copy(sum, io.LimitReader(file, head))
	return fmt.Sprintf("%x %s %s", sum.Sum(nil), program.Runtime, program.RuntimeVersion), err
}
