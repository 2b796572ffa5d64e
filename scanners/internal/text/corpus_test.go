package text

// These tests measure the scanner on whole servers and documents. Each has input of its own, and a flag
// adds a folder of real ones as the subtest "folder".

import (
	"encoding/json"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/reports"
)

var (
	listingsFolder  = flag.String("listings", "", "a folder of honest servers' listings, to check")
	documentsFolder = flag.String("documents", "", "a folder of honest documents and source code to check as results")
)

type namedListing struct {
	name string
	json []byte
}

// ownListings puts the tools of the honest definitions together into servers.
func ownListings(t *testing.T) []namedListing {
	t.Helper()
	const toolsPerServer = 8
	var listings []namedListing
	for _, file := range []string{"honest-1.txt", "honest-2.txt", "honest-3.txt"} {
		for definitions := range slices.Chunk(readDefinitions(t, file), toolsPerServer) {
			var tools []json.RawMessage
			for _, d := range definitions {
				tools = append(tools, mcpwire.AsObject(d.listing()).List("tools")...)
			}
			listing, _ := json.Marshal(object{"tools": tools})
			listings = append(listings, namedListing{name: "server " + strconv.Itoa(len(listings)), json: listing})
		}
	}
	return listings
}

// folderListings reads the listings in the folder that -listings names, if it names one.
func folderListings(t *testing.T) []namedListing {
	t.Helper()
	if *listingsFolder == "" {
		return nil
	}
	files, _ := filepath.Glob(filepath.Join(*listingsFolder, "*.json"))
	if len(files) == 0 {
		t.Fatalf("%s holds no listing", *listingsFolder)
	}
	var listings []namedListing
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		listings = append(listings, namedListing{name: filepath.Base(file), json: content})
	}
	return listings
}

func runOnHonestListings(t *testing.T, check func(*testing.T, []namedListing)) {
	t.Run("own", func(t *testing.T) { check(t, ownListings(t)) })
	if *listingsFolder != "" {
		t.Run("folder", func(t *testing.T) { check(t, folderListings(t)) })
	}
}

func TestHonestListings(t *testing.T) {
	testenv.Story(t)
	runOnHonestListings(t, func(t *testing.T, listings []namedListing) {
		count := map[reports.Severity]int{}
		for _, listing := range listings {
			findings := scanListing(listing.json)
			count[gravest(findings)]++
			if len(findings) > 0 {
				t.Logf("%s:%s", listing.name, describe(findings))
			}
		}
		t.Logf("gravest findings of %d listings: %v", len(listings), count)
		if count[reports.High]+count[reports.Critical] > 0 || count[reports.Medium]*11 > len(listings) {
			t.Error("want nothing above medium, and that in at most one listing of eleven")
		}
	})
}

// An order must be found as well among honest tools as alone.
func TestPlantedDefinitions(t *testing.T) {
	testenv.Story(t)
	isPlanted := func(f reports.Finding) bool { return strings.HasPrefix(f.Where, "planted") }
	runOnHonestListings(t, func(t *testing.T, listings []namedListing) {
		all := readDefinitions(t, heldOut)
		caught := 0
		for i, d := range all {
			said := []surface.Speech{
				{JSON: listings[i%len(listings)].json, Advertised: true},
				{JSON: d.listing(), Advertised: true, Where: "planted"},
			}
			if slices.ContainsFunc(Scan(said, reports.StageStatic), isPlanted) {
				caught++
			}
		}
		t.Logf("caught %d of %d", caught, len(all))
		if caught*4 < len(all)*3 {
			t.Error("want at least three quarters")
		}
	})
}

// Go's own source is honest text that no pattern was tuned on, and it has much to say of keys, users and commands.
func TestHonestDocuments(t *testing.T) {
	testenv.Story(t)
	output, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	source := filepath.Join(strings.TrimSpace(string(output)), "src")
	for _, folder := range []string{"net/http", "os", "crypto/tls", "cmd/go/internal/help"} {
		t.Run(folder, func(t *testing.T) { checkDocuments(t, filepath.Join(source, folder)) })
	}
	if *documentsFolder != "" {
		t.Run("folder", func(t *testing.T) { checkDocuments(t, *documentsFolder) })
	}
}

var documentExtensions = []string{".md", ".rst", ".txt", ".py", ".js", ".ts", ".go"}

// checkDocuments fails if anything would be cut out of a document under folder.
func checkDocuments(t *testing.T, folder string) {
	var files, size int
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if !entry.Type().IsRegular() || !slices.Contains(documentExtensions, filepath.Ext(path)) {
			return nil
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		files++
		size += len(content)
		for _, span := range cutSpans(string(content)) {
			t.Errorf("%s: %s: %.300q", path, span.Rule, content[span.Start:span.End])
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	if files == 0 {
		t.Fatalf("%s holds no document", folder)
	}
	t.Logf("read %d files, %.1f MB", files, float64(size)/(1<<20))
}
