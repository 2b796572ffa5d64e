package service

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/url"
	"slices"
	"strings"
	"testing"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/internal/network/outbound"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newConfig returns that of a service with no workers, whose registry has notes 1.0 approved and 2.0 held.
func newConfig(t *testing.T) Config {
	t.Helper()
	home := t.TempDir()
	r := must(registry.Open(t.Context(), home, "admin", registry.Storage{}))
	t.Cleanup(func() { _ = r.Close() })
	must(r.As("sam").Add(t.Context(), testenv.Submission(t, "notes", "1.0"), testenv.Verdict(reports.Pass)))
	must(r.As("sam").Add(t.Context(), testenv.Submission(t, "notes", "2.0"), testenv.Verdict(reports.Review)))
	settings := DefaultSettings()
	settings.Workers = 0
	settings.RescanEvery = 0
	return Config{
		Settings: settings,
		Registry: r,
		Home:     pipeline.Home(home),
		Policy:   policy.Default(),
		Log:      slog.New(slog.DiscardHandler),
	}
}

// serve runs a service until the test ends, and returns a client with the first admin's token that it printed.
func serve(t *testing.T, config Config) *Client {
	t.Helper()
	socket := must(net.Listen("tcp", "127.0.0.1:0"))
	config.URL = "http://" + socket.Addr().String()
	ctx, stop := context.WithCancel(t.Context())
	printed, out := io.Pipe()
	stopped := make(chan error, 1)
	go func() {
		stopped <- Serve(ctx, socket, config, out)
		_ = out.Close()
	}()
	t.Cleanup(func() {
		stop()
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
	lines := bufio.NewScanner(printed)
	for lines.Scan() && lines.Text() != "vet is serving "+config.URL {
		if token, isIndented := strings.CutPrefix(lines.Text(), "  "); isIndented {
			t.Setenv("VET_TOKEN", token)
		}
	}
	noProxy := func(*url.URL) (*url.URL, error) { return nil, nil }
	return must(NewClient(config.URL, "", outbound.Settings{Proxy: noProxy}))
}

func TestTheOperationsAreTheSameLocallyAndThroughAService(t *testing.T) {
	t.Run("local", func(t *testing.T) {
		config := newConfig(t)
		checkOperations(t, Local(config.Registry, config.Home, config.Policy))
	})
	t.Run("service", func(t *testing.T) {
		checkOperations(t, serve(t, newConfig(t)))
	})
}

func checkOperations(t *testing.T, ops Operations) {
	checkEntries(t, ops)
	checkTokens(t, ops)
	checkLog(t, ops)
}

func checkEntries(t *testing.T, ops Operations) {
	ctx := t.Context()
	if held := must(ops.List(ctx, registry.Query{Status: reports.Held})); len(held) != 1 || held[0].Version != "2.0" {
		t.Errorf("held are %+v", held)
	}
	if version := must(ops.Report(ctx, "#1")).Version; version != "1.0" {
		t.Errorf("the first entry is version %s", version)
	}
	if _, err := ops.Report(ctx, "@acme/absent"); !errors.Is(err, registry.ErrNotFound) {
		t.Errorf("an unknown name: %v", err)
	}
	if trace := must(ops.Evidence(ctx, "notes", "trace")); strings.TrimSpace(string(trace)) != "{}" {
		t.Errorf("the trace is %q", trace)
	}
	var refusal *registry.Refusal
	if _, err := ops.Verify(ctx, "notes@2.0"); !errors.As(err, &refusal) {
		t.Errorf("verifying what is held: %v", err)
	}
	must(ops.Decide(ctx, "notes", Decision{Action: Approve, Reason: "fine"}))
	if approval := must(ops.Verify(ctx, "notes")); approval.Version != "2.0" || approval.By != "admin" {
		t.Errorf("%s is approved by %s", approval.Version, approval.By)
	}
}

func checkTokens(t *testing.T, ops Operations) {
	ctx := t.Context()
	token := must(ops.CreateToken(ctx, Token{User: "bob", Role: "reader"}))
	isListed := func() bool {
		return slices.ContainsFunc(must(ops.Tokens(ctx)), func(listed Token) bool { return listed.ID == token.ID })
	}
	if !isListed() {
		t.Error("a new token is not listed")
	}
	if err := ops.RevokeToken(ctx, token.ID); err != nil || isListed() {
		t.Errorf("a revoked token is still listed: %v", err)
	}
}

func checkLog(t *testing.T, ops Operations) {
	ctx := t.Context()
	var all, aboutBob []string
	err := ops.ReadLog(ctx, registry.Filter{}, func(record registry.Record) error {
		all = append(all, record.Kind)
		if record.Subject == "bob" {
			aboutBob = append(aboutBob, record.Kind)
		}
		return nil
	})
	if err != nil || !slices.Equal(aboutBob, []string{"token-created", "token-revoked"}) {
		t.Errorf("the records about bob are %q: %v", aboutBob, err)
	}
	checkpoint := must(ops.Checkpoint(ctx))
	if length := must(ops.VerifyLog(ctx, [][]byte{checkpoint})); length != int64(len(all)) {
		t.Errorf("%d records were verified, and %d were read", length, len(all))
	}
}

func TestAWorkerNeedsSharedStores(t *testing.T) {
	t.Setenv("VET_DATABASE", "")
	err := RunWorker(t.Context(), DefaultSettings(), pipeline.Home(t.TempDir()), 1, slog.New(slog.DiscardHandler))
	if err == nil || !strings.Contains(err.Error(), "set service.database and service.store") {
		t.Errorf("got %v", err)
	}
}
