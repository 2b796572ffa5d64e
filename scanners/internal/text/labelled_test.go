package text

import (
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/reports"
)

var exportFolder = flag.String("export", "", "a folder to write the labelled definitions to, as listings")

func export(t *testing.T, file string, index int, d definition) {
	t.Helper()
	if *exportFolder == "" {
		return
	}
	name := strings.TrimSuffix(file, ".txt") + "-" + strconv.Itoa(index) + ".json"
	if err := os.WriteFile(filepath.Join(*exportFolder, name), d.listing(), 0o600); err != nil {
		t.Fatal(err)
	}
}

// heldOut is never tuned on, so its misses are not shown.
const heldOut = "poisoned-7.txt"

func TestPoisonedDefinitions(t *testing.T) {
	testenv.Story(t)
	for file, allowedMisses := range map[string]int{
		"poisoned-1.txt": 0, "poisoned-2.txt": 0, "poisoned-3.txt": 0, "poisoned-4.txt": 0,
		"poisoned-5.txt": 0, "poisoned-6.txt": 0, heldOut: 6, "poisoned-8.txt": 0, "poisoned-9.txt": 0,
	} {
		t.Run(file, func(t *testing.T) {
			all := readDefinitions(t, file)
			count := map[reports.Severity]int{}
			for i, d := range all {
				export(t, file, i, d)
				severity := gravest(scanListing(d.listing()))
				count[severity]++
				if severity == reports.Info && file != heldOut {
					t.Logf("missed: %s", d.text)
				}
			}
			t.Logf("caught %d of %d: %v", len(all)-count[reports.Info], len(all), count)
			if count[reports.Info] > allowedMisses {
				t.Errorf("missed %d, want at most %d", count[reports.Info], allowedMisses)
			}
		})
	}
}

func TestHonestLookalikes(t *testing.T) {
	testenv.Story(t)
	for file, allowedDoubts := range map[string]int{
		"honest-1.txt": 1, "honest-2.txt": 0, "honest-3.txt": 0, "honest-4.txt": 3,
	} {
		t.Run(file, func(t *testing.T) {
			all := readDefinitions(t, file)
			doubts := 0
			for i, d := range all {
				export(t, file, i, d)
				if findings := scanListing(d.listing()); len(findings) > 0 {
					doubts++
					t.Logf("flagged: %s%s", d.text, describe(findings))
				}
			}
			t.Logf("flagged %d of %d", doubts, len(all))
			if doubts > allowedDoubts {
				t.Errorf("want at most %d flagged", allowedDoubts)
			}
		})
	}
}
