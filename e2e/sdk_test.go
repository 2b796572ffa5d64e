package e2e

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"vet.invalid/vet/e2e/testenv"
)

const (
	official        = "@modelcontextprotocol/server-"
	officialVersion = "2026.8.31"
)

// sdkSession connects the official Go client, until the test ends.
func sdkSession(t *testing.T, transport mcp.Transport, options *mcp.ClientOptions) *mcp.ClientSession {
	t.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options)
	session, err := client.Connect(context.Background(), transport, nil)
	must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return session
}

// sdkCall calls a tool, and returns the first text of its result.
func sdkCall(t *testing.T, session *mcp.ClientSession, tool string, arguments map[string]any) string {
	t.Helper()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil || len(result.Content) == 0 {
		t.Errorf("%s: %v, %v", tool, result, err)
		return ""
	}
	return result.Content[0].(*mcp.TextContent).Text
}

func TestTheOfficialClientsUseTheOfficialServers(t *testing.T) {
	u := nodeUser(t)
	testenv.NeedNpmPackage(t, official+"filesystem@"+officialVersion)
	for _, name := range []string{"filesystem", "memory", "everything"} {
		if !u.submit("npm:"+official+name+"@"+officialVersion, "--name", name).Signed {
			u.vet(0, args("approve "+name+" --reason reviewed"))
		}
	}
	project := t.TempDir()

	files := u.runForSDK(nil, "filesystem", "--folder", project)
	sdkCall(t, files, "write_file", map[string]any{"path": project + "/plan.md", "content": "# Plan"})
	u.contains(read(t, project+"/plan.md"), "# Plan")
	u.contains(sdkCall(t, files, "read_text_file", map[string]any{"path": project + "/plan.md"}), "# Plan")

	memory := u.runForSDK(nil, "memory")
	lisbon := map[string]any{"name": "Lisbon", "entityType": "city", "observations": []string{}}
	sdkCall(t, memory, "create_entities", map[string]any{"entities": []any{lisbon}})
	_ = memory.Close()
	u.contains(sdkCall(t, u.runForSDK(nil, "memory"), "read_graph", map[string]any{}), "Lisbon")

	u.cancelALongCallAmongOthers()
	u.useTypeScriptClient(project)
	u.lacks(u.vet(0, args("audit log --format json")).stdout, `"violation"`)
}

// runForSDK connects the official Go client to vet run.
func (u *user) runForSDK(options *mcp.ClientOptions, flags ...string) *mcp.ClientSession {
	u.Helper()
	cmd := u.command(append([]string{"run"}, flags...)...)
	return sdkSession(u.T, &mcp.CommandTransport{Command: cmd}, options)
}

// cancelALongCallAmongOthers requires that progress, cancellation and concurrent calls all get through the gateway.
func (u *user) cancelALongCallAmongOthers() {
	t := u.T
	var steps atomic.Int32
	countStep := func(context.Context, *mcp.ProgressNotificationClientRequest) { steps.Add(1) }
	everything := u.runForSDK(&mcp.ClientOptions{ProgressNotificationHandler: countStep}, "everything")
	long := &mcp.CallToolParams{
		Name:      "trigger-long-running-operation",
		Arguments: map[string]any{"duration": 600, "steps": 6000},
		Meta:      mcp.Meta{"progressToken": "p"},
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var calls sync.WaitGroup
	calls.Go(func() {
		if _, err := everything.CallTool(ctx, long); !errors.Is(err, context.Canceled) {
			t.Errorf("the long call ended with %v", err)
		}
	})
	eventually(t, "it made progress", func() bool { return steps.Load() >= 2 })
	for i := range 20 {
		calls.Go(func() {
			message := fmt.Sprintf("<%d>", i)
			u.contains(sdkCall(t, everything, "echo", map[string]any{"message": message}), message)
		})
	}
	cancel()
	calls.Wait()
	_ = everything.Close()
	u.vet(0, args("audit log --format json"), `"outcome":"cancelled"`)
}

// useTypeScriptClient requires that testdata/clients/client.mjs succeeds with the official TypeScript SDK.
func (u *user) useTypeScriptClient(project string) {
	u.Helper()
	dir := npmInstall(u.T, "@modelcontextprotocol/sdk@1.32.3")
	write(u.T, dir+"/client.mjs", read(u.T, "../testdata/clients/client.mjs"))
	client := exec.Command("node", dir+"/client.mjs", bin+"/vet", project)
	client.Env = u.command().Env
	if o := u.run(client); o.status != 0 {
		u.Errorf("the TypeScript client failed:\n%s%s", o.stdout, o.stderr)
	}
}
