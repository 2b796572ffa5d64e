package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

const filesystemServer = "@modelcontextprotocol/server-filesystem@2026.8.31"

// BenchmarkAims prints the table of docs/figures.md.
func BenchmarkAims(b *testing.B) {
	s := newSubmitter(b)
	needPrograms(b, "runsc")
	const target = "npm:" + filesystemServer
	dir, _ := install(b)
	bare := func() float64 { return startAndList(b, dir) }
	installed := func() float64 {
		dir, seconds := install(b)
		return seconds + startAndList(b, dir)
	}
	first := func() float64 {
		s.clearCache()
		s.vet.home = b.TempDir()
		return s.time(target).seconds
	}
	again := func() float64 { return s.time(target).seconds }
	underGVisor := func() float64 { return s.time(target, "--sandbox", "gvisor").seconds }

	everyTime := filepath.Join(b.TempDir(), "policy.yaml")
	write(b, everyTime, "rescan: {full_every: 0s}\n")
	rows := []string{
		aimRow("First submission / installing and starting", 2, 3, first, installed),
		aimRow("Submitting again / merely starting and listing", 10, 3, again, bare),
		aimRow("A full re-scan, once a week / the same", 5, 3, s.timer("rescan", "--policy", everyTime), bare),
		aimRow("A brief re-scan, on the other nights / the same", 5, 3, s.timer("rescan"), bare),
		aimRow("Submitting again under gVisor / the same", 30, 3, underGVisor, bare),
	}
	large := newSigner(b, 10_000)
	small := newSigner(b, 100)
	rows = append(rows,
		aimRow("Signing an entry, at 10,000 entries / at 100", 1.2, 25, large.sign, small.sign),
		aimRow("The same, and then writing the OCI index", 1.2, 9, large.signAndSettle, small.signAndSettle),
	)
	var help []float64
	for range 51 {
		help = append(help, s.timer("--help")())
	}
	fmt.Println("\n| Measure | Seconds | Ratio | Aim |\n|---|---|---|---|")
	for _, row := range rows {
		fmt.Println(row)
	}
	fmt.Printf("| `vet --help` | %.2g | | 0.015 s |\n", median(help))
}

// aimRow times two things turn and turn about, and returns the table's row for their medians.
func aimRow(measure string, aim float64, times int, work, base func() (seconds float64)) string {
	var works, bases []float64
	for range times {
		bases = append(bases, base())
		works = append(works, work())
	}
	ratio := median(works) / median(bases)
	return fmt.Sprintf("| %s | %.3g / %.3g | %.1f× | %g× |", measure, median(works), median(bases), ratio, aim)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// timer returns what times a command.
func (s submitter) timer(args ...string) func() float64 {
	return func() float64 {
		began := time.Now()
		if out, err := s.vet.command(args...).CombinedOutput(); err != nil {
			s.Fatalf("%v: %s", err, out)
		}
		return time.Since(began).Seconds()
	}
}

// signer times one more signature in a registry that stays open, as a service's does.
type signer struct {
	*testing.B
	registry *registry.Registry
}

func newSigner(b *testing.B, entries int) signer {
	r, err := registry.Open(b.Context(), b.TempDir(), "ann", registry.Storage{})
	must(b, err)
	b.Cleanup(func() { must(b, r.Close()) })
	addEntries(b, r, entries)
	return signer{B: b, registry: r}
}

func (s signer) sign() float64 {
	began := time.Now()
	addEntries(s.B, s.registry, 1)
	return time.Since(began).Seconds()
}

func (s signer) signAndSettle() float64 {
	began := time.Now()
	s.sign()
	_, err := s.registry.Settle(s.Context())
	must(s, err)
	return time.Since(began).Seconds()
}

func addEntries(b *testing.B, r *registry.Registry, count int) {
	for range count {
		submission := testenv.Submission(b, fmt.Sprintf("server-%08x", rand.Uint32()), "1.0.0")
		_, err := r.Add(b.Context(), submission, testenv.Verdict(reports.Pass))
		must(b, err)
	}
}

// startAndList returns the seconds that an installed server takes to list its tools, with no network and a new home.
func startAndList(b *testing.B, dir string) float64 {
	began := time.Now()
	cmd := exec.Command("unshare", "--map-root-user", "--net",
		"node", dir+"/node_modules/.bin/mcp-server-filesystem", b.TempDir())
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.TempDir()}
	client := connect(b, cmd)
	defer client.leave()
	client.ask("tools/list", "{}")
	return time.Since(began).Seconds()
}

// install installs the filesystem server with plain npm and an empty cache.
func install(b *testing.B) (dir string, seconds float64) {
	dir = b.TempDir()
	began := time.Now()
	npm := exec.Command("npm", "install", "--ignore-scripts", "--no-audit",
		"--prefix", dir, "--cache", b.TempDir(), filesystemServer)
	if out, err := npm.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	return dir, time.Since(began).Seconds()
}
