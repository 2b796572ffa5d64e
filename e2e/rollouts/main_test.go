// Package rollouts takes real servers from their names, through approval, to a good call under vet run.
//
// Plain go test takes the few quick ones. make rollouts takes them all, and prints how many worked.
// Each server reaches only a backend on loopback, which holds a fact that the call must bring back.
package rollouts

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"vet.invalid/vet/e2e/testenv"
)

var (
	all   = flag.Bool("all", false, "roll out every server, and not only the quick ones")
	homes = flag.String("homes", "", "keep the state folders in this `folder`, and reuse what was submitted there")

	program string // the built vet
	cache   string // vet's cache folder, which all rollouts share
	results tally
)

func TestMain(m *testing.M) {
	status := testenv.RunWithPrograms(m, func(built testenv.Programs) {
		program = filepath.Join(built.Bin, "vet")
		cache = built.Cache
	})
	fmt.Print(results.summary())
	os.Exit(status)
}

// tally holds the names of the servers that were tried, by how they fared.
type tally struct {
	lock                    sync.Mutex
	worked, failed, skipped []string
}

func (r *tally) add(t *testing.T, name string) {
	r.lock.Lock()
	defer r.lock.Unlock()
	switch {
	case t.Failed():
		r.failed = append(r.failed, name)
	case t.Skipped():
		r.skipped = append(r.skipped, name)
	default:
		r.worked = append(r.worked, name)
	}
}

func (r *tally) summary() string {
	summary := fmt.Sprintf("%d of %d servers worked\n", len(r.worked), len(r.worked)+len(r.failed)+len(r.skipped))
	if len(r.failed) > 0 {
		summary += "failed: " + strings.Join(slices.Sorted(slices.Values(r.failed)), ", ") + "\n"
	}
	if len(r.skipped) > 0 {
		summary += "skipped: " + strings.Join(slices.Sorted(slices.Values(r.skipped)), ", ") + "\n"
	}
	return summary
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
