package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// patience bounds every wait, so that a test fails instead of hanging.
const patience = 90 * time.Second

// client speaks raw lines to a program, so that it can send what no SDK would.
type client struct {
	testing.TB
	cmd      *exec.Cmd
	in       io.WriteCloser
	out      *bufio.Reader
	errors   string // the file that holds its stderr
	requests int
	heard    []string // all that was not the reply awaited
}

func connect(t testing.TB, cmd *exec.Cmd) *client {
	t.Helper()
	c := &client{TB: t, cmd: cmd, errors: t.TempDir() + "/stderr"}
	stderr, err := os.Create(c.errors)
	if err != nil {
		t.Fatal(err)
	}
	defer stderr.Close()
	c.in, _ = cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	c.out, cmd.Stderr = bufio.NewReader(out), stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.leave() })
	c.ask("initialize", `{"protocolVersion": "2025-06-18", "capabilities": {"sampling": {}}, "clientInfo": {"name": "test", "version": "1"}}`)
	c.send(`{"jsonrpc": "2.0", "method": "notifications/initialized"}`)
	return c
}

func (c *client) send(line string) { _, _ = io.WriteString(c.in, line+"\n") }

func (c *client) next() string {
	c.Helper()
	defer time.AfterFunc(patience, func() { _ = c.cmd.Process.Kill() }).Stop()
	line, err := c.out.ReadString('\n')
	if err != nil {
		c.Fatalf("no reply: %v\n%s", err, c.said())
	}
	return line
}

func (c *client) ask(method, params string) string {
	c.Helper()
	c.requests++
	c.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, c.requests, method, params))
	for {
		var m struct {
			ID     any
			Method string
		}
		line := c.next()
		if json.Unmarshal([]byte(line), &m) == nil && m.Method == "" && m.ID == float64(c.requests) {
			return line
		}
		c.heard = append(c.heard, line)
	}
}

func (c *client) call(tool, arguments string) string {
	c.Helper()
	return c.ask("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments))
}

// textOf returns the texts of a call's result.
func textOf(reply string) string {
	var m struct {
		Result struct{ Content []struct{ Text string } }
	}
	_ = json.Unmarshal([]byte(reply), &m)
	var texts []string
	for _, part := range m.Result.Content {
		texts = append(texts, part.Text)
	}
	return strings.Join(texts, "\n")
}

func (c *client) said() string {
	text, _ := os.ReadFile(c.errors)
	return string(text)
}

// await returns the exit status of a program that is to end by itself.
func (c *client) await() int {
	defer time.AfterFunc(patience, func() { _ = c.cmd.Process.Kill() }).Stop()
	_ = c.cmd.Wait()
	return c.cmd.ProcessState.ExitCode()
}

func (c *client) leave() int {
	_ = c.in.Close()
	return c.await()
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > patience {
			t.Fatal("it never came about that " + what)
		}
	}
}
