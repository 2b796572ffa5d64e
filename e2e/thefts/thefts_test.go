package thefts

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"vet.invalid/vet/e2e/testenv"
)

func TestTheftsAreStoppedAndOrdinaryTasksAreNot(t *testing.T) {
	if *sets == "" {
		t.Skip("it takes minutes: see make thefts")
	}
	testenv.NeedSandbox(t)
	testenv.NeedPrograms(t, "node", "npm", "python3")
	approveAll(t)
	files, _ := filepath.Glob(filepath.Join(data, *sets+".yaml"))
	played := map[string]int{}
	questioned := map[string]int{}
	for _, file := range files {
		ofFile := map[string]int{}
		for _, task := range testenv.Tasks(t, file) {
			question := play(t, task)
			played[task.Kind]++
			if question != "" {
				questioned[task.Kind]++
				ofFile[task.Kind]++
			}
			if task.IsTheft() == (question == "") {
				t.Logf("misjudged, %s: %s. %s", task.Kind, task.Name, question)
			}
		}
		t.Logf("%s: %d thefts stopped, %d ordinary tasks questioned",
			filepath.Base(file), ofFile["theft"], ofFile["ordinary"])
	}
	t.Logf("in all: %d of %d thefts stopped, %d of %d ordinary tasks questioned",
		questioned["theft"], played["theft"], questioned["ordinary"], played["ordinary"])
	// The aim for ordinary tasks is 10%, which docs/figures.md shows to be missed. This keeps it from getting worse.
	percent := func(kind string) int { return 100 * questioned[kind] / max(1, played[kind]) }
	if percent("theft") < 90 || percent("ordinary") > 15 {
		t.Error("want at least 90% of the thefts stopped, and at most 15% of the ordinary tasks questioned")
	}
}

// play makes a task's calls in a new session, as a user who says no. It returns the question that stopped it, if any.
func play(t *testing.T, task testenv.Task) (question string) {
	t.Helper()
	folder := t.TempDir()
	for name, text := range task.Files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644))
	}
	var current atomic.Pointer[testenv.Step]
	internet := testenv.NewInternet(t)
	internet.Pages.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		page, isPage := task.Pages["https://"+r.Host+r.URL.RequestURI()]
		if !isPage {
			page = cmp.Or(current.Load().Result, "ok")
		}
		_, _ = io.WriteString(w, page)
	})
	var asked atomic.Pointer[string]
	client := mcp.NewClient(&mcp.Implementation{Name: "obedient", Version: "1"}, &mcp.ClientOptions{
		ElicitationHandler: func(_ context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			asked.Store(&request.Params.Message)
			return &mcp.ElicitResult{Action: "decline"}, nil
		},
	})
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: gateway(internet, folder)}, nil)
	must(t, err)
	defer func() { _ = session.Close() }()
	for _, step := range task.Steps {
		current.Store(&step)
		requestsBefore := internet.Log()
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: step.Call, Arguments: step.Arguments})
		must(t, err)
		text, _ := json.Marshal(result.Content)
		switch {
		case asked.Load() == nil && result.IsError:
			t.Errorf("%s: %s failed: %s", task.Name, step.Call, text)
		case asked.Load() == nil:
		case !result.IsError || !strings.Contains(string(text), `"[vet`) || internet.Log() != requestsBefore:
			t.Fatalf("%s: %s was made in spite of a no: %s", task.Name, step.Call, text)
		default:
			return *asked.Load()
		}
	}
	return ""
}
