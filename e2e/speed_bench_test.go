package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// submitter times submissions into a state folder with a cache of its own.
type submitter struct {
	*testing.B
	vet *user
}

func newSubmitter(b *testing.B) submitter {
	b.Helper()
	testenv.NeedSandbox(b)
	needPrograms(b, "node", "npm", "unshare")
	s := submitter{B: b, vet: &user{home: b.TempDir(), env: []string{"VET_CACHE=" + b.TempDir()}}}
	s.time(s.server("", "", 1)) // which makes the runtime, once for each machine
	b.ResetTimer()
	return s
}

// clearCache leaves only the runtime in the cache.
func (s submitter) clearCache() {
	for _, kind := range []string{"installs", "unpacked", "scans", "code"} {
		_ = os.RemoveAll(filepath.Join(strings.TrimPrefix(s.vet.env[0], "VET_CACHE="), kind))
	}
}

// server returns the folder of a Node server that begins with head, and has some tools that each run body.
func (s submitter) server(head, body string, tools int) string {
	dir := s.TempDir()
	write(s, dir+"/mcp.js", read(s, "../testdata/kit/mcp.js"))
	write(s, dir+"/server.js", fmt.Sprintf(`%s
const tools = {};
for (let i = 0; i < %d; i++) tools["echo_" + i] = {description: "Repeat a text.", input: {text: "string"},
  run(args) { %s; return args.text }};
require("./mcp").serve({name: "echo", tools});`, head, tools, body))
	return dir
}

type timing struct {
	*reports.Report
	seconds, peakMB float64
}

// time submits a target and times that. It also samples the memory of vet and of all that it starts.
func (s submitter) time(target string, flags ...string) timing {
	var out strings.Builder
	cmd := s.vet.command(append([]string{"submit", target, "--format", "json"}, flags...)...)
	cmd.Stdout = &out
	began := time.Now()
	done := make(chan struct{})
	if err := cmd.Start(); err != nil {
		s.Fatal(err)
	}
	go func() {
		_ = cmd.Wait()
		close(done)
	}()
	var t timing
	for t.seconds == 0 {
		select {
		case <-done:
			t.seconds = time.Since(began).Seconds()
		case <-time.After(500 * time.Millisecond):
			processes := append(testenv.Descendants(cmd.Process.Pid), fmt.Sprint(cmd.Process.Pid))
			t.peakMB = max(t.peakMB, testenv.Megabytes(processes))
		}
	}
	if err := json.Unmarshal([]byte(out.String()), &t.Report); err != nil || t.Coverage.Succeeded == 0 {
		s.Fatalf("%s was not vetted: %v\n%.2000s", target, err, out.String())
	}
	return t
}

// report reports a run beside the seconds that it is compared with.
func (s submitter) report(run timing, base float64) {
	for unit, value := range map[string]float64{
		"ns/op":  0,
		"s":      run.seconds,
		"base-s": base,
		"ratio":  run.seconds / base,
		"calls":  float64(run.Coverage.Calls),
		"passes": float64(len(run.Coverage.Passes)),
		"pin-s":  float64(run.Timings["pin"]) / 1000,
		"run-s":  float64(run.Timings["run"]) / 1000,
		"scan-s": float64(run.Timings["scan"]) / 1000,
	} {
		s.ReportMetric(value, unit)
	}
}

// withLibraries adds made-up packages, each of whose files differs from every other.
func (s submitter) withLibraries(dir string, files, bytesEach int) string {
	const line = "exports.step%d = function (items) { return items.filter((item) => item.size > %d).map(String) };\n"
	random := rand.New(rand.NewPCG(uint64(files), 0))
	for i := range files {
		var code strings.Builder
		for code.Len() < bytesEach {
			fmt.Fprintf(&code, line, random.Uint32(), random.IntN(999))
		}
		library := fmt.Sprintf("%s/node_modules/library-%d", dir, i/50)
		write(s, fmt.Sprint(library, "/part", i, ".js"), code.String())
		write(s, library+"/package.json", fmt.Sprintf(`{"name": "library-%d", "version": "1.0.0"}`, i/50))
	}
	return dir
}

// withEntries moves to a new state folder that already holds some approved entries.
func (s submitter) withEntries(count int) {
	s.vet.home = s.TempDir()
	r, err := registry.Open(s.Context(), s.vet.home, "ann", registry.Storage{})
	must(s, err)
	addEntries(s.B, r, count)
	must(s, r.Close())
}

// BenchmarkTenfold compares a submission with one that has a tenth of something.
func BenchmarkTenfold(b *testing.B) {
	for _, c := range []struct {
		name  string
		small int
		with  func(s submitter, n int) (target string)
	}{
		{"files", 1000, func(s submitter, n int) string { return s.withLibraries(s.server("", "", 1), n, 4000) }},
		{"tools", 20, func(s submitter, n int) string { return s.server("", "", n) }},
		{"events", 20, func(s submitter, n int) string {
			body := fmt.Sprintf(`for (let i = 0; i < %d; i++) require("fs").writeFileSync("/tmp/" + i, "")`, n)
			return s.server("", body, 1)
		}},
		{"entries", 200, func(s submitter, n int) string {
			s.withEntries(n)
			return s.server("", "", 1)
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			s := newSubmitter(b)
			s.time(s.server("", "", 2))
			base := s.time(c.with(s, c.small))
			s.report(s.time(c.with(s, 10*c.small)), base.seconds)
		})
	}
}

func BenchmarkLargePackage(b *testing.B) {
	s := newSubmitter(b)
	dir := s.withLibraries(s.server("", "", 1), 18_000, 20_000)
	s.withLibraries(dir+"/node_modules/bundled", 10, 10e6)
	t := s.time(dir)
	b.ReportMetric(t.seconds, "s")
	b.ReportMetric(t.peakMB, "peak-MB")
	b.ReportMetric(float64(len(t.Coverage.Gaps)), "gaps")
}
