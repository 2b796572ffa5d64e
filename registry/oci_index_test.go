package registry_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/layout"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

func openFixture(t *testing.T) *fixture {
	f := &fixture{T: t, home: t.TempDir()}
	f.Registry = must(registry.Open(t.Context(), f.home, "ann", f.storage))
	t.Cleanup(func() { f.ok(f.Close()) })
	return f
}

// indexed returns the OCI index's tags with their digests, as another tool reads them.
func (f *fixture) indexed() []string {
	var tags []string
	index := must(layout.ImageIndexFromPath(filepath.Join(f.home, "oci")))
	for _, manifest := range must(index.IndexManifest()).Manifests {
		tags = append(tags, fmt.Sprint(manifest.Annotations, manifest.Digest))
	}
	slices.Sort(tags)
	return tags
}

// indexedAfresh is indexed for an index that is written whole. It then puts back the files that were there.
func (f *fixture) indexedAfresh() []string {
	index := filepath.Join(f.home, "oci", "index.json")
	spare := filepath.Join(f.home, "oci.spare")
	for _, file := range []string{index, spare} {
		if os.Rename(file, file+".aside") == nil {
			defer func() { f.ok(os.Rename(file+".aside", file)) }()
		}
	}
	must(f.RotateKey(f.Context(), "")) // after which the index is written, though no approval has changed
	must(f.Settle(f.Context()))
	return f.indexed()
}

func (f *fixture) checkIndex(when string) {
	f.Helper()
	got := f.indexed()
	if want := f.indexedAfresh(); !slices.Equal(got, want) {
		f.Fatalf("%s: the index lists\n%v, and should list\n%v", when, got, want)
	}
}

func TestAnExtendedOCIIndexEqualsOneThatIsWrittenWhole(t *testing.T) {
	for seed := range uint64(3) {
		f := openFixture(t)
		random := rand.New(rand.NewPCG(seed, 0))
		entries := []registry.Entry{f.add("first", "1", reports.Pass)}
		for step := range 40 {
			some := must(f.Find(f.Context(), fmt.Sprint("#", entries[random.IntN(len(entries))].ID)))
			switch choice := random.IntN(10); {
			case choice == 0 && some.Signed:
				f.ok(f.Revoke(f.Context(), some, "withdrawn"))
			case choice <= 2:
				must(f.Approve(f.Context(), some, terms(fmt.Sprintf("host-%d.test:443", step))))
			case choice <= 4:
				entries = append(entries, f.add(fmt.Sprint("held-", step), "1", reports.Review))
			default:
				entries = append(entries, f.add(fmt.Sprint("server-", step%7), fmt.Sprint(step), reports.Pass))
			}
			if random.IntN(4) == 0 {
				continue // as when a command is killed before it writes the index
			}
			must(f.Settle(f.Context()))
			f.checkIndex(fmt.Sprintf("seed %d, step %d", seed, step))
		}
	}
}

func TestANewApprovalIsAddedToTheSpareIndex(t *testing.T) {
	f := openFixture(t)
	var files []os.FileInfo
	for i := range 4 {
		f.add(fmt.Sprint("server-", i), "1", reports.Pass)
		must(f.Settle(f.Context()))
		file := must(os.Open(filepath.Join(f.home, "oci", "index.json")))
		defer file.Close() // while it is open, no other file can take its identity
		files = append(files, must(file.Stat()))
	}
	f.equal([]bool{os.SameFile(files[0], files[2]), os.SameFile(files[1], files[3])}, "[true true]")
	f.equal(len(f.indexed()), "12")
}

func TestASpareIndexIsUsedOnlyIfItIsWholeAndOfThisLog(t *testing.T) {
	withSpare := func(names ...string) *fixture {
		f := openFixture(t)
		for _, name := range names {
			f.add(name, "1", reports.Pass)
			must(f.Settle(f.Context()))
		}
		return f
	}
	foreign := must(os.ReadFile(filepath.Join(withSpare("x", "y").home, "oci.spare")))
	for name, spare := range map[string][]byte{
		"of another log": foreign,
		"cut short":      foreign[:len(foreign)-1],
		"empty":          nil,
		"without a mark": []byte(`{"schemaVersion":2,"manifests":[]}`),
	} {
		f := withSpare("a", "b")
		f.ok(os.WriteFile(filepath.Join(f.home, "oci.spare"), spare, 0o600))
		f.add("c", "1", reports.Pass)
		must(f.Settle(f.Context()))
		f.checkIndex("with a spare that is " + name)
	}
}
