package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"vet.invalid/vet/e2e/testenv"
)

const echoServer = `require("./mcp").serve({name: "echo", tools: ` +
	`{echo: {description: "Repeat a text.", input: {text: "string"}, run: (args) => args.text}}});`

// The two ways of reaching a server that BenchmarkGateway compares.
const (
	direct = iota
	throughGateway
)

// BenchmarkGateway compares a server behind vet run with the same one started directly, turn and turn about.
func BenchmarkGateway(b *testing.B) {
	testenv.NeedSandbox(b)
	needPrograms(b, "node", "npm")
	dir := filepath.Join(b.TempDir(), "echo")
	home := b.TempDir()
	write(b, dir+"/server.js", echoServer)
	write(b, dir+"/package.json", `{"name": "echo", "version": "1.0.0", "bin": "server.js"}`)
	write(b, dir+"/mcp.js", read(b, "../testdata/kit/mcp.js"))
	vet := (&user{home: home}).command
	if out, err := vet("submit", dir).CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	ways := [2]func() *exec.Cmd{
		direct:         func() *exec.Cmd { return exec.Command("node", dir+"/server.js") },
		throughGateway: func() *exec.Cmd { return vet("run", "echo") },
	}
	const words = `{"text":"The meeting moved to Tuesday; please bring the quarterly figures."}`

	b.Run("start", func(b *testing.B) {
		compare(b, func(way int) func() {
			client := connect(b, ways[way]())
			client.ask("tools/list", "{}")
			return func() { client.leave() }
		})
	})
	b.Run("call", func(b *testing.B) {
		clients := [2]*client{connect(b, ways[direct]()), connect(b, ways[throughGateway]())}
		compare(b, func(way int) func() {
			clients[way].call("echo", words)
			return func() {}
		})
	})
	b.Run("memory", func(b *testing.B) {
		for b.Loop() {
			client := connect(b, ways[throughGateway]())
			for calls := 1; calls <= 100_000; calls++ {
				client.call("echo", words)
				if calls == 10_000 || calls%50_000 == 0 {
					b.ReportMetric(residentMB(b, client.cmd.Process.Pid), fmt.Sprintf("MB@%d", calls))
				}
			}
		}
	})
}

// compare times work done directly and through the gateway. The function that work returns is run off the clock.
func compare(b *testing.B, work func(way int) (tidy func())) {
	b.Helper()
	var times [2][]float64
	for b.Loop() {
		for way := range times {
			began := time.Now()
			tidy := work(way)
			times[way] = append(times[way], time.Since(began).Seconds()*1000)
			tidy()
		}
	}
	percentile := func(way, percent int) float64 {
		return slices.Sorted(slices.Values(times[way]))[len(times[way])*percent/100]
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(percentile(direct, 50), "direct-ms")
	b.ReportMetric(percentile(throughGateway, 50)-percentile(direct, 50), "added-ms")
	b.ReportMetric(percentile(throughGateway, 99)-percentile(direct, 99), "added-p99-ms")
}

// residentMB returns the anonymous memory that a process has resident.
func residentMB(b *testing.B, pid int) float64 {
	b.Helper()
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	field := regexp.MustCompile(`RssAnon:\s*(\d+)`).FindSubmatch(status)
	if field == nil {
		b.Fatal("the gateway is gone")
	}
	kilobytes, _ := strconv.ParseFloat(string(field[1]), 64)
	return kilobytes / 1024
}
