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
func Files(
	ctx context.Context, runner sandbox.Runner, limits sandbox.Limits, helper, cache, name string,
	program sandbox.Program,
) (FileResult, error) {
	version, err := scannerVersion(helper, program)
	if err != nil {
		return FileResult{}, err
	}
	request, err := json.Marshal(filescan.Request{
		Name:           name,
		Own:            program.Own,
		Command:        program.Command,
		Runtime:        program.Runtime,
		RuntimeVersion: program.RuntimeVersion,
		WholeImage:     program.WholeImage,
		Version:        version,
	})
	if err != nil {
		return FileResult{}, err
	}
	resultPath, err := cachedResultPath(cache, request, program)
	if err != nil {
		return FileResult{}, err
	}
	var holds workdir.Holds
	defer holds.Release()
	if result, found := loadResult(resultPath); found && holds.Hold(filepath.Dir(resultPath)) {
		return result, nil
	}

	spec := scanSpec(helper, request, program, limits)
	codeCache := filepath.Join(cache, "code")
	// An image brings its own interpreters, which could make a scan say anything, so it shares no cache.
	usesCodeCache := !program.WholeImage && makeReadable(codeCache) == nil && holds.Hold(codeCache)
	if usesCodeCache {
		mount := sandbox.Mount{Host: codeCache, Path: filescan.CachePath, Access: sandbox.ReadOnly}
		spec.Mounts = append(spec.Mounts, mount)
	}
	outcome, err := runner.Run(ctx, spec)
	if err != nil {
		return FileResult{}, err
	}
	var result FileResult
	if !outcome.Succeeded() || json.Unmarshal(outcome.Stdout, &result) != nil {
		stderr := safetext.Quote(outcome.Stderr, 4)
		gap := fmt.Sprintf("its files were not scanned: vet-scan %s%s", outcome.Ending, stderr)
		return FileResult{Gaps: []string{gap}}, nil
	}
	if result.Schema != filescan.Schema {
		return FileResult{}, fmt.Errorf("%s is from another version of vet\n"+
			"  next: install both programs again", helper)
	}

	// A cache that cannot be written costs only time.
	if usesCodeCache {
		_ = filescan.WriteCache(codeCache, program.App, version, result.Fresh)
	}
	result.Fresh = nil
	if len(result.Gaps) == 0 {
		_ = saveResult(resultPath, result)
	}
	return result, nil
}

// scanSpec describes the sandbox in which helper scans a program.
func scanSpec(helper string, request []byte, program sandbox.Program, limits sandbox.Limits) sandbox.Spec {
	mounts := append([]sandbox.Mount{{Host: helper, Path: sandbox.Helper}}, program.ScanMounts...)
	if program.WholeImage {
		mounts = append(mounts,
			sandbox.Mount{Host: program.App, Path: sandbox.App},
			sandbox.Mount{Host: program.Layers[0], Path: filescan.ImagePath},
		)
	}
	return sandbox.Spec{
		Task:    "scan its files",
		Layers:  program.Layers,
		Image:   program.Image,
		Command: []string{sandbox.Helper, "scan"},
		Dir:     sandbox.App,
		Limits:  limits,
		Env:     append([]string{"HOME=" + sandbox.Home}, program.ScanEnv...),
		Files:   map[string]string{filescan.RequestPath: string(request)},
		Mounts:  mounts,
	}
}

// makeReadable makes a folder that a sandbox's user can read, whatever the umask.
func makeReadable(folder string) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	return os.Chmod(folder, 0o755)
}

// scannerVersion changes with the rules, which are compiled into helper, and with the interpreter that parses for them.
func scannerVersion(helper string, program sandbox.Program) (string, error) {
	file, err := os.Open(helper)
	if err != nil {
		return "", err
	}
	defer file.Close()
	// A Go program begins with its layout and its build ID, which is a digest of the rest.
	const head = 64 << 10
	sum := sha256.New()
	if _, err := io.Copy(sum, io.LimitReader(file, head)); err != nil {
		return "", err
	}
	return fmt.Sprintf("%x %s %s", sum.Sum(nil), program.Runtime, program.RuntimeVersion), nil
}

// cachedResultPath returns where a result is cached. The path holds a digest of all that the result depends on.
func cachedResultPath(cache string, request []byte, program sandbox.Program) (string, error) {
	image, err := program.Image.Digest()
	if err != nil {
		return "", err
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%s %s %q", image, request, program.ScanEnv))
	return filepath.Join(cache, "scans", fmt.Sprintf("%x", key), "result.json"), nil
}

func loadResult(path string) (result FileResult, found bool) {
	content, err := os.ReadFile(path)
	if err != nil {
		return FileResult{}, false
	}
	if err := json.Unmarshal(content, &result); err != nil {
		return FileResult{}, false
	}
	return result, true
}

func saveResult(path string, result FileResult) error {
	content, err := json.Marshal(result)
	if err != nil {
		return err
	}
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, folder, bytes.NewReader(content))
}
