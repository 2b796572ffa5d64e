// Package e2e tests the built programs as a user runs them.
//
// Most tests start from a user, who has a state folder of their own and runs vet in it. Fixtures such as mirror,
// turncoat and postbox embed a user, and add the servers and mocks that a story needs.
package e2e

import (
	"os"
	"testing"
	"time"

	"vet.invalid/vet/e2e/testenv"
)

var (
	// bin is the folder that holds the built programs.
	bin string
	// cache is vet's cache folder, which all tests share.
	cache string
)

func TestMain(m *testing.M) {
	os.Exit(testenv.RunWithPrograms(m, func(built testenv.Programs) {
		bin = built.Bin
		cache = built.Cache
	}))
}

// needPrograms marks a test as a story that requires programs on the PATH.
func needPrograms(t testing.TB, programs ...string) {
	t.Helper()
	testenv.Story(t)
	testenv.NeedPrograms(t, programs...)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// patience bounds every wait, so that a test fails instead of hanging.
const patience = 90 * time.Second

// eventually waits until a condition holds, and fails the test if that takes too long.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	began := time.Now()
	for !holds() {
		if time.Since(began) > patience {
			t.Fatal("it never came about that " + what)
		}
		time.Sleep(20 * time.Millisecond)
	}
}
