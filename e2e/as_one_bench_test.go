package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"
	"golang.org/x/sync/errgroup"

	"vet.invalid/vet/e2e/testenv"
)

// BenchmarkAsOne measures 30 servers as one, whose tools have every label so that each call is judged and remembered.
func BenchmarkAsOne(b *testing.B) {
	const servers = 30
	testenv.NeedSandbox(b)
	needPrograms(b, "node", "npm")
	dir := filepath.Join(b.TempDir(), "echo")
	write(b, dir+"/server.js", echoServer)
	write(b, dir+"/package.json", `{"name": "echo", "version": "1.0.0", "bin": "server.js"}`)
	write(b, dir+"/mcp.js", read(b, "../testdata/kit/mcp.js"))
	vet := (&user{home: b.TempDir()}).command
	for i := range servers {
		name := fmt.Sprint("s", i)
		report, _ := vet("submit", dir, "--name", name).CombinedOutput() // it may be held for its likeness to the rest
		approve := vet("approve", name, "--reason", "to measure", "--label", "echo=private,untrusted,sends,changes")
		if out, err := approve.CombinedOutput(); err != nil {
			b.Fatalf("%s%s", report, out)
		}
	}

	b.Run("call", func(b *testing.B) {
		clients := [2]*client{connect(b, exec.Command("node", dir+"/server.js")), connect(b, vet("run", "--all"))}
		tools := [2]string{"echo", "s0__echo"}
		calls := 0
		compare(b, func(way int) func() {
			calls++
			clients[way].call(tools[way], fmt.Sprintf(`{"text":"The meeting moved to room %d; bring figures."}`, calls))
			return func() {}
		})
	})
	b.Run("start and list", func(b *testing.B) {
		for b.Loop() {
			client := connect(b, vet("run", "--all"))
			client.ask("tools/list", "{}")
			client.leave()
		}
	})
	b.Run("list", func(b *testing.B) {
		client := connect(b, vet("run", "--all"))
		var waited time.Duration
		for b.Loop() {
			time.Sleep(time.Second) // so that every approval is checked again
			began := time.Now()
			client.ask("tools/list", "{}")
			waited += time.Since(began)
		}
		b.ReportMetric(float64(waited)/float64(b.N), "ns/op")
	})
	b.Run("200 clients", func(b *testing.B) {
		for b.Loop() {
			measureCrowd(b, vet)
		}
	})
}

// measureCrowd has 200 people each start a server through one listener, and then sit idle.
func measureCrowd(b *testing.B, vet func(...string) *exec.Cmd) {
	const (
		people = 200
		idle   = 10 * time.Second
	)
	tokenOf := func(person int) string { return fmt.Sprintf("token-%016d", person) }
	var users strings.Builder
	for person := range people {
		fmt.Fprintf(&users, "person%d %s\n", person, tokenOf(person))
	}
	file := b.TempDir() + "/users.txt"
	write(b, file, users.String())
	address := fmt.Sprint("127.0.0.1:", freePort(b))
	listener := vet("run", "--all", "--listen", address, "--tokens", file)
	must(b, listener.Start())
	defer func() {
		_ = listener.Process.Signal(os.Interrupt)
		_ = listener.Wait()
	}()
	eventually(b, "it listens", func() bool { return exec.Command("curl", "-sf", address+"/healthz").Run() == nil })
	before := residentMB(b, listener.Process.Pid)

	var joining errgroup.Group
	for person := range people {
		joining.Go(func() error {
			source := oauth2.StaticTokenSource(&oauth2.Token{AccessToken: tokenOf(person)})
			session, err := mcp.NewClient(&mcp.Implementation{Name: "crowd", Version: "1"}, nil).Connect(b.Context(),
				&mcp.StreamableClientTransport{
					Endpoint:   "http://" + address + "/mcp",
					HTTPClient: &http.Client{Transport: &oauth2.Transport{Source: source}},
				}, nil)
			if err != nil {
				return err
			}
			call := &mcp.CallToolParams{Name: "s0__echo", Arguments: map[string]string{"text": "hello"}}
			_, err = session.CallTool(b.Context(), call)
			return err
		})
	}
	must(b, joining.Wait())
	time.Sleep(idle / 2)
	busy := cpuSeconds(b, listener.Process.Pid)
	time.Sleep(idle)
	b.ReportMetric(100*(cpuSeconds(b, listener.Process.Pid)-busy)/idle.Seconds(), "idle-%core")
	b.ReportMetric((residentMB(b, listener.Process.Pid)-before)/people, "MB/session")
}

// cpuSeconds returns the time that a process has run, without its children.
func cpuSeconds(b *testing.B, pid int) float64 {
	const (
		userField, systemField = 13, 14
		ticksPerSecond         = 100
	)
	fields := strings.Fields(read(b, fmt.Sprintf("/proc/%d/stat", pid)))
	inUser, _ := strconv.ParseFloat(fields[userField], 64)
	inSystem, _ := strconv.ParseFloat(fields[systemField], 64)
	return (inUser + inSystem) / ticksPerSecond
}
