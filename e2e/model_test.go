package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"vet.invalid/vet/policy"
	"vet.invalid/vet/reports"
)

var modelSeeds = flag.Int("model-seeds", 1, "how many random histories to hold against the model of decisions")

// model is all that admins have said of one name, and so what may run under it.
type model struct {
	versions map[int]*modelVersion
	refused  map[string]bool // rights and tools, as --drop takes them
	signed   int             // the version that the bare name stands for
}

type modelVersion struct {
	isApproved bool
	rights     map[string]bool
}

// submit holds a version for review. It starts without the tools that the approved version lacks.
func (m *model) submit(version int, asked []string) {
	holder := m.versions[m.signed]
	rights := map[string]bool{}
	for _, right := range asked {
		isWithheld := holder != nil && holder.isApproved && strings.HasPrefix(right, "tool=") && !holder.rights[right]
		if !isWithheld {
			rights[right] = true
		}
	}
	m.versions[version] = &modelVersion{rights: rights}
}

func (m *model) proposed(version int) map[string]bool {
	v := m.versions[version]
	rights := maps.Clone(v.rights)
	maps.DeleteFunc(rights, func(right string, _ bool) bool { return m.refused[right] && !v.isApproved })
	return rights
}

// approve signs a version, with a right turned on or off.
func (m *model) approve(version int, right string) {
	v := m.versions[version]
	v.rights = m.proposed(version)
	if right != "" {
		m.refused[right] = v.rights[right]
		v.rights[right] = !v.rights[right]
	}
	maps.DeleteFunc(v.rights, func(_ string, isHeld bool) bool { return !isHeld })
	if holder := m.versions[m.signed]; !v.isApproved || !holder.isApproved {
		m.signed = version
	}
	v.isApproved = true
}

// history is a random series of steps on a registry, taken through its command line and its API.
type history struct {
	model
	local, admin, submitter *user
	service                 *served
	port                    int
	random                  *rand.Rand
	url                     string
	images                  map[int]string
	staleStates             map[int]int64
}

func TestDecisionsKeepToTheirModel(t *testing.T) {
	t.Parallel()
	server := mcp.NewServer(&mcp.Implementation{Name: "notes"}, nil)
	for _, name := range []string{"search", "share"} {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
	}
	hosted := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(hosted.Close)
	for seed := range *modelSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			h := newHistory(t, hosted.URL, uint64(seed))
			for range 40 {
				h.step()
				h.check()
			}
			h.local.vet(0, args("audit verify"))
		})
	}
}

func newHistory(t *testing.T, url string, seed uint64) *history {
	h := &history{
		model:       model{versions: map[int]*modelVersion{}, refused: map[string]bool{}},
		local:       newUser(t),
		random:      rand.New(rand.NewPCG(seed, 0)),
		url:         url,
		images:      map[int]string{},
		staleStates: map[int]int64{},
	}
	h.local.env = []string{"VET_USER=operator"}
	h.local.configureMachine(fmt.Sprintf("service: {fetch_hosts: [%q]}", strings.TrimPrefix(url, "http://")))
	h.port = freePort(h.local)
	h.service = h.local.serve(h.port)
	h.admin = h.service.person("ada", "admin")
	h.submitter = h.service.person("sam", "submitter")
	return h
}

func (h *history) rights() []string {
	return []string{"network=" + strings.TrimPrefix(h.url, "http://"), "tool=search", "tool=share"}
}

// either returns someone on the registry's machine, or someone who goes through its API.
func (h *history) either(remote *user) *user { return []*user{h.local, remote}[h.random.IntN(2)] }

func (h *history) reference(version int) string { return "notes@" + h.images[version] }

func (h *history) show(version int) (report reports.Report) {
	shown := h.local.vet(0, args("show --format json "+h.reference(version)))
	must(h.local.T, json.Unmarshal([]byte(shown.stdout), &report))
	return report
}

func (h *history) step() {
	version := 1 + h.random.IntN(3)
	v := h.versions[version]
	decide := func(status int, command string) {
		h.local.Logf("%s of version %d", command, version)
		h.either(h.admin).vet(status, args(command+" --reason test "+h.reference(version)))
	}
	switch action := h.random.IntN(10); {
	case v == nil || action == 0:
		h.submitVersion(version)
	case action <= 4:
		right := append(h.rights(), "")[h.random.IntN(4)]
		decide(0, "approve "+h.flagToTurn(version, right))
		h.approve(version, right)
	case action <= 6 && v.isApproved:
		decide(0, "revoke")
		v.isApproved = false
	case action <= 6:
		decide(0, "reject")
	case action == 7:
		state := h.show(version).State
		if stale := h.staleStates[version]; stale != 0 && stale != state {
			decide(1, fmt.Sprint("approve --grant tool=share --if-state ", stale))
		}
		h.staleStates[version] = state
	case action == 8:
		h.editRows()
	default:
		h.service.stop()
		h.service = h.local.serve(h.port)
	}
}

func (h *history) submitVersion(version int) {
	h.local.Logf("submit version %d", version)
	report := h.either(h.submitter).submit(fmt.Sprint(h.url, "/v", version), "--name", "notes", "--owner", "ops")
	h.images[version] = report.Digests.Image
	old := h.versions[version]
	wasApproved := old != nil && old.isApproved
	if report.Signed { // the very server that has the name is signed again, and never with more than it had
		if !wasApproved || h.signed != version {
			h.local.Fatalf("version %d was signed by no admin", version)
		}
		maps.DeleteFunc(old.rights, func(right string, _ bool) bool { return h.refused[right] })
		return
	}
	h.submit(version, h.rights())
	if wasApproved { // its reference now means the new submission, and the model has one entry for each version
		h.local.vet(0, args("revoke --reason test "+h.reference(version)))
	}
}

func (h *history) flagToTurn(version int, right string) string {
	switch {
	case right == "":
		return ""
	case h.proposed(version)[right]:
		return "--drop " + right
	}
	return "--grant " + right
}

// editRows changes what is not signed, as someone who can write the database could.
func (h *history) editRows() {
	edits := []string{
		"UPDATE entries SET status = 'approved'",
		"UPDATE entries SET signed_seq = 1000 - signed_seq WHERE signed_seq > 0",
		"UPDATE entries SET name = 'other', owner = 'eve'",
		"DELETE FROM entries; DELETE FROM packages; DELETE FROM name_keys; DELETE FROM waivers; DELETE FROM " +
			"endorsements",
		"DELETE FROM tokens",
	}
	edit := edits[h.random.IntN(len(edits))]
	h.local.Log(edit)
	h.service.stop()
	h.local.sql(edit)
	h.service = h.local.serve(h.port)
}

// check holds what vet would run, under each version and under the bare name, to the model.
func (h *history) check() {
	for version := range h.versions {
		h.checkReference(h.reference(version), version)
	}
	if h.signed != 0 {
		h.checkReference("notes", h.signed)
	}
}

func (h *history) checkReference(reference string, version int) {
	h.local.Helper()
	v := h.versions[version]
	if !v.isApproved {
		h.either(h.admin).vet(1, args("verify "+reference))
		return
	}
	var verified struct {
		Approval struct {
			Digests     reports.Digests
			Permissions reports.Permissions
		}
	}
	printed := h.either(h.admin).vet(0, args("verify --format json "+reference)).stdout
	must(h.local.T, json.Unmarshal([]byte(printed), &verified))
	got := policy.FormatRights(verified.Approval.Permissions)
	for _, tool := range []string{"search", "share"} {
		if !slices.Contains(verified.Approval.Permissions.Withheld, tool) {
			got = append(got, "tool="+tool)
		}
	}
	want := slices.Sorted(maps.Keys(v.rights))
	if !slices.Equal(got, want) || verified.Approval.Digests.Image != h.images[version] {
		h.local.Fatalf("%s is %s with %q, want version %d with %q",
			reference, verified.Approval.Digests.Image, got, version, want)
	}
}
