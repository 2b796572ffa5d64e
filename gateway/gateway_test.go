package gateway

import (
	"context"
	"io"
	"strings"
	"testing"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
)

func TestNewRefusesASandboxThatCannotServe(t *testing.T) {
	for kind, want := range map[string]string{
		sandbox.MicroVM: "a microVM is for vetting only",
		"chroot":        `there is no sandbox "chroot"`,
	} {
		if _, err := New(Config{SandboxKind: kind}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v", kind, err)
		}
	}
}

type noApprovals struct{}

func (noApprovals) Admit(_ context.Context, reference string) (*registry.Admission, error) {
	return nil, registry.NewRefusal(reference + " is not approved")
}

func TestWhatIsNotApprovedIsNotServed(t *testing.T) {
	home := t.TempDir()
	var records []registry.Record
	watch := func(record registry.Record) { records = append(records, record) }
	local, err := registry.Open(t.Context(), home, "ann", registry.Storage{Watch: watch})
	if err != nil {
		t.Fatal(err)
	}
	defer local.Close()
	g, err := New(Config{Approvals: noApprovals{}, Local: local, Home: home, Policy: policy.Default()})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := g.NewListener(t.Context(), []string{"notes"}, nil); !isRefusal(err) {
		t.Errorf("NewListener gave %v", err)
	}
	if err := g.ServeStdio(t.Context(), "notes", strings.NewReader(""), io.Discard); !isRefusal(err) {
		t.Errorf("ServeStdio gave %v", err)
	}
	if err := g.Close(); err != nil || len(records) == 0 {
		t.Fatalf("%d records were written, with the error %v", len(records), err)
	}
	last := records[len(records)-1]
	if last.Kind != "run-refused" || last.Subject != "notes" || last.Detail["reason"] != "notes is not approved" {
		t.Errorf("the last record is %+v", last)
	}
}
