package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"vet.invalid/vet/e2e/testenv"
)

// stallingServer is a remote MCP server. It answers at /slow only once release has been called.
type stallingServer struct {
	*httptest.Server
	release func()
}

func newStallingServer(t *testing.T) stallingServer {
	hosted := mcp.NewServer(&mcp.Implementation{Name: "hosted"}, nil)
	hosted.AddTool(remoteTool("work", "Work."), nil)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return hosted }, nil)
	released := make(chan struct{})
	release := sync.OnceFunc(func() { close(released) })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/slow" {
			<-released
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		release()
		server.CloseClientConnections()
		server.Close()
	})
	return stallingServer{Server: server, release: release}
}

// submission returns the body of the ith request to the API.
// The even ones repeat the server that is approved, and of the odd ones just one stalls.
func (s stallingServer) submission(i int) string {
	if i%2 == 0 {
		return fmt.Sprintf(`{"target": %q, "name": "hosted"}`, s.URL)
	}
	path := fmt.Sprint(i)
	if i == 61 {
		path = "slow"
	}
	return fmt.Sprintf(`{"target": "%s/%s", "name": "remote-%d"}`, s.URL, path, i)
}

// documentedGrants returns the statements with which the manual sets up the workers' role.
func documentedGrants(t *testing.T) string {
	return regexp.MustCompile(`(?s)GRANT .*vet_worker;`).FindString(read(t, "../docs/service.md"))
}

// Most of the 200 submissions are remote servers, which cost no sandbox.
// Half of those are the one that was approved, and so are signed.
func TestNothingIsLostOrSignedTwiceWhenAWorkerAndTheServiceAreKilled(t *testing.T) {
	host := nodeUser(t)
	postgres := testenv.NewPostgres(t)
	store := newOCIRegistry(t, registry.WithBlobHandler(registry.NewDiskBlobHandler(t.TempDir())))
	upstream := newStallingServer(t)
	settings := func(role, database string) string {
		return fmt.Sprintf("policy: {rules: {shadowed-tool: info, imitated-name: info}, limits: {start: 5m}}\n"+
			"service: {database: %q, store: %s/vet, workers: 0, rescan_every: 0s, fetch_hosts: [%q]}",
			postgres.URL(role, database), store.Listener.Addr(), upstream.Listener.Addr())
	}
	host.configureMachine(settings("vet", "postgres"))
	port := freePort(host)
	service := host.serve(port)
	postgres.Run("psql", "-c", "CREATE ROLE vet_worker LOGIN; "+documentedGrants(t))
	var workers []*daemon
	for range 3 {
		machine := newUser(t)
		machine.configureMachine(settings("vet_worker", "postgres"))
		workers = append(workers, machine.startDaemon("worker"))
	}
	author := service.person("author", "submitter")
	admin := service.person("boss", "admin")
	author.submit(upstream.URL, "--name", "hosted")
	admin.vet(0, args("approve hosted --reason contract"))

	var folders sync.WaitGroup
	var ids []any
	for i := range 200 {
		if i%100 == 10 {
			dir := folder(t, describing(fmt.Sprint(i)))
			folders.Go(func() { author.vet(0, args(fmt.Sprint("submit ", dir, " --name folder-", i)), "Signed") })
		} else {
			ids = append(ids, author.api(service.url+"/api/v1/submissions", upstream.submission(i))["id"])
		}
	}
	count := func(query string) string { return strings.TrimSpace(postgres.Run("psql", "-Atc", query)) }
	busy := -1
	eventually(t, "all were queued, and a worker was held up", func() bool {
		busy = slices.IndexFunc(workers, func(w *daemon) bool { return strings.Contains(w.said(), "/slow") })
		return busy >= 0 && count("SELECT count(*) FROM tasks") == "201"
	})
	workers[busy].kill()
	service.kill()
	t.Log("killed with these done:", count("SELECT count(*) FROM tasks WHERE state = 'done'"))
	upstream.release()
	service = host.serve(port)
	folders.Wait()
	for _, id := range ids {
		eventually(t, "each was stored", func() bool {
			return author.api(fmt.Sprint(service.url, "/api/v1/submissions/", id), "")["entry"] != nil
		})
	}
	const decisions = `SELECT count(*) || ' ' || count(DISTINCT entry) || ' ' || ` +
		`count(*) FILTER (WHERE record LIKE '%"kind":"approved"%') FROM audit WHERE entry > 1`
	if got := count("SELECT count(*) FROM entries") + " " + count(decisions); got != "201 200 200 100" {
		t.Errorf("entries, decisions, entries decided and signatures: %s", got)
	}
	admin.vet(0, args("audit verify"))
	admin.vet(0, args("verify folder-10"))
	admin.vet(0, args("rescan hosted folder-10"), "ok")
	for _, w := range workers {
		w.stop()
		host.lacks(inFolder(t, w.owner.home, "ls"), "keys")
	}

	// A backup is the database and the keys. The blobs stay in the store.
	service.stop()
	postgres.Run("pg_dump", "--format=custom", "--file=vet.dump")
	postgres.Run("createdb", "restored")
	postgres.Run("pg_restore", "--dbname=restored", "vet.dump")
	spare := newUser(t)
	spare.configureMachine(settings("vet", "restored"))
	spare.vet(2, args("list"), "restore the keys")
	inFolder(t, host.home, "cp", "-r", "keys", spare.home)
	spare.vet(0, args("verify folder-110"))
	spare.vet(0, args("audit verify"))
}
