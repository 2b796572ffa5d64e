package registry_test

import (
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"strings"
	"testing"

	ociregistry "github.com/google/go-containerregistry/pkg/registry"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/registry/internal/storetest"
	"vet.invalid/vet/reports"
)

// suite is what a registry must do alike on either kind of storage.
var suite = map[string]func(*fixture){
	"searches of the log": theLogIsSearchedByKindAndInAnyCase,
	"decisions":           decisions,
	"submitting again":    submittingAgain,
	"search":              search,
	"two approvers":       twoApprovers,
	"once under a race":   onceUnderARace,
	"re-scans and alerts": rescansAndAlerts,
	"keys":                rotatedAndDistrusted,
	"export":              export,
	"spool":               spool,
	"newer format":        newerFormat,
}

func TestEveryStoreBehavesAlike(t *testing.T) {
	t.Run("embedded", func(t *testing.T) {
		runSuite(t, func(string) registry.Storage { return registry.Storage{} })
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		testenv.Story(t)
		postgres := testenv.NewPostgres(t)
		blobs := httptest.NewServer(ociregistry.New(ociregistry.Logger(log.New(io.Discard, "", 0))))
		defer blobs.Close()
		runSuite(t, func(name string) registry.Storage {
			postgres.Run("createdb", name)
			return registry.Storage{
				Database:   postgres.URL("vet", name),
				Repository: blobs.Listener.Addr().String() + "/" + name,
			}
		})
	})
}

// runSuite runs each test on a new registry, whose log must still verify afterwards.
func runSuite(t *testing.T, newStorage func(name string) registry.Storage) {
	for name, test := range suite {
		t.Run(name, func(t *testing.T) {
			databaseName := strings.NewReplacer(" ", "_", "-", "_").Replace(name)
			f := &fixture{T: t, home: t.TempDir(), storage: newStorage(databaseName)}
			f.Registry = must(registry.Open(t.Context(), f.home, "ann", f.storage))
			defer f.Close()
			test(f)
			must(f.VerifyLog(t.Context()))
		})
	}
}

// fixture is a new registry, on one of the two kinds of storage.
type fixture struct {
	*testing.T
	*registry.Registry
	home    string
	storage registry.Storage
}

func must[T any](value T, err error) T { return storetest.Must(value, err) }

func (f *fixture) ok(err error) {
	f.Helper()
	storetest.OK(f.T, err)
}

func (f *fixture) refused(err error, words string) {
	f.Helper()
	storetest.Refused(f.T, err, words)
}

func (f *fixture) equal(got any, want string) {
	f.Helper()
	storetest.Equal(f.T, got, want)
}

func (f *fixture) add(name, version string, verdict reports.Verdict) registry.Entry {
	id := must(f.Add(f.Context(), testenv.Submission(f.T, name, version), testenv.Verdict(verdict)))
	return must(f.Find(f.Context(), fmt.Sprint("#", id)))
}

func (f *fixture) admit(name string) error {
	_, err := f.Admit(f.Context(), name)
	return err
}

// list returns NAME@VERSION for each entry that a query picks.
func (f *fixture) list(q registry.Query) []string {
	var labels []string
	for _, e := range must(f.List(f.Context(), q)) {
		labels = append(labels, e.Name+"@"+e.Version)
	}
	return labels
}

// terms grant some hosts, and let no finding block.
func terms(hosts ...string) registry.Terms {
	return registry.Terms{
		Rights:   reports.Permissions{Network: hosts},
		Reason:   "reviewed",
		Blocking: func([]reports.Finding) []reports.Finding { return nil },
	}
}

func TestThePackagesOfAnEarlierReleasesBundleAreReadFromItsSBOM(t *testing.T) {
	r, err := registry.Open(t.Context(), t.TempDir(), "ada", registry.Storage{})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	const own = `{"name": "own", "version": "1", "purl": "pkg:pypi/own@1"},
		{"name": "python", "version": "3.13.1", "purl": "pkg:generic/python@3.13.1"}`
	const library = `, {"name": "Left_Pad", "version": "1.2", "purl": "pkg:pypi/left-pad@1.2"}`
	names := func(query registry.Query) (found string) {
		entries, err := r.List(t.Context(), query)
		if err != nil {
			t.Fatal(err)
		}
		for _, e := range entries {
			found += e.Name + " "
		}
		return found
	}
	for name, components := range map[string]string{"bundle": own + library, "opaque": own} {
		submission := testenv.Submission(t, name, "1")
		submission.Report.Contents.Dependencies = nil
		submission.SBOM = []byte(`{"components": [` + components + `]}`)
		if _, err := r.Add(t.Context(), submission, testenv.Verdict(reports.Pass)); err != nil {
			t.Fatal(err)
		}
		names(registry.Query{Package: "any"}) // what is stored after a search is found by the next
	}
	got := names(registry.Query{Package: "left-pad<2"}) + "/" + names(registry.Query{Package: "left-pad>=2"}) + "/" +
		names(registry.Query{ContentsUnknown: true})
	if got != "bundle //opaque " {
		t.Errorf("it finds %q", got)
	}
}
