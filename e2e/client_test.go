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

// client speaks raw lines to a program, so that it can send what no SDK would.
type client struct {
	testing.TB
	cmd        *exec.Cmd
	in         io.WriteCloser
	out        *bufio.Reader
	stderrFile string
	requests   int      // how many it has sent, which is also the id of the last one
	heard      []string // every line that was not an awaited reply
}

// connect starts a server's command and makes the MCP handshake with it. The client leaves when the test ends.
func connect(t testing.TB, cmd *exec.Cmd) *client {
	t.Helper()
	c := &client{TB: t, cmd: cmd, stderrFile: t.TempDir() + "/stderr"}
	stderr, err := os.Create(c.stderrFile)
	if err != nil {
		t.Fatal(err)
	}
	defer stderr.Close()
	c.in, _ = cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	c.out = bufio.NewReader(out)
	cmd.Stderr = stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.leave() })
	c.ask("initialize", `{"protocolVersion": "2025-06-18", "capabilities": {"sampling": {}}, `+
		`"clientInfo": {"name": "test", "version": "1"}}`)
	c.send(`{"jsonrpc": "2.0", "method": "notifications/initialized"}`)
	return c
}

func (c *client) send(line string) { _, _ = io.WriteString(c.in, line+"\n") }

// killWhenOverdue kills the program unless the returned timer is stopped in time.
func (c *client) killWhenOverdue() *time.Timer {
	return time.AfterFunc(patience, func() { _ = c.cmd.Process.Kill() })
}

// next returns the next line that the program prints.
func (c *client) next() string {
	c.Helper()
	watchdog := c.killWhenOverdue()
	defer watchdog.Stop()
	line, err := c.out.ReadString('\n')
	if err != nil {
		c.Fatalf("no reply: %v\n%s", err, c.said())
	}
	return line
}

// ask sends a request and returns the line that answers it.
func (c *client) ask(method, params string) string {
	c.Helper()
	c.requests++
	c.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, c.requests, method, params))
	for {
		line := c.next()
		if isReplyTo(c.requests, line) {
			return line
		}
		c.heard = append(c.heard, line)
	}
}

func isReplyTo(id int, line string) bool {
	var message struct {
		ID     any
		Method string
	}
	if err := json.Unmarshal([]byte(line), &message); err != nil {
		return false
	}
	return message.Method == "" && message.ID == float64(id)
}

// call calls a tool with arguments in JSON, and returns the line that answers.
func (c *client) call(tool, arguments string) string {
	c.Helper()
	return c.ask("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments))
}

// textOf returns the texts of a call's result.
func textOf(reply string) string {
	var message struct {
		Result struct{ Content []struct{ Text string } }
	}
	_ = json.Unmarshal([]byte(reply), &message)
	var texts []string
	for _, part := range message.Result.Content {
		texts = append(texts, part.Text)
	}
	return strings.Join(texts, "\n")
}

// said returns what the program has written to its standard error.
func (c *client) said() string {
	text, _ := os.ReadFile(c.stderrFile)
	return string(text)
}

// await returns the exit status of a program that is to end by itself.
func (c *client) await() int {
	watchdog := c.killWhenOverdue()
	defer watchdog.Stop()
	_ = c.cmd.Wait()
	return c.cmd.ProcessState.ExitCode()
}

// leave closes the program's input, and returns its exit status.
func (c *client) leave() int {
	_ = c.in.Close()
	return c.await()
}
