package telemetry

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

type detail = map[string]any

// inMemory is a Telemetry that keeps what it exports.
type inMemory struct {
	*Telemetry
	spans  *tracetest.SpanRecorder
	reader *sdkmetric.ManualReader
}

func newInMemory(t *testing.T) inMemory {
	t.Helper()
	spans := tracetest.NewSpanRecorder()
	reader := sdkmetric.NewManualReader()
	telemetry, err := newTelemetry(resource.Empty(), spans, reader)
	if err != nil {
		t.Fatal(err)
	}
	return inMemory{Telemetry: telemetry, spans: spans, reader: reader}
}

func record(run, kind string, detail detail) registry.Record {
	r := registry.Record{Time: time.Unix(1000, 0), Event: registry.Event{Run: run, Kind: kind, Detail: detail}}
	r.Signed.Record = fmt.Append(nil, run, kind, detail)
	return r
}

// wantMetrics compares every data point, each named as in "vet.entries{status=held}". A histogram gives its sum.
func (m inMemory) wantMetrics(t *testing.T, want map[string]float64) {
	t.Helper()
	var collected metricdata.ResourceMetrics
	if err := m.reader.Collect(t.Context(), &collected); err != nil {
		t.Fatal(err)
	}
	got := map[string]float64{}
	for _, metric := range collected.ScopeMetrics[0].Metrics {
		switch data := metric.Data.(type) {
		case metricdata.Sum[int64]:
			addPoints(got, metric.Name, data.DataPoints)
		case metricdata.Gauge[int64]:
			addPoints(got, metric.Name, data.DataPoints)
		case metricdata.Gauge[float64]:
			addPoints(got, metric.Name, data.DataPoints)
		case metricdata.Histogram[float64]:
			got[metric.Name] = data.DataPoints[0].Sum
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func addPoints[N int64 | float64](to map[string]float64, name string, points []metricdata.DataPoint[N]) {
	for _, point := range points {
		to[name+"{"+point.Attributes.Encoded(attribute.DefaultEncoder())+"}"] = float64(point.Value)
	}
}

func TestItIsOnOnlyWithAnEndpoint(t *testing.T) {
	for _, c := range []struct {
		endpoint, tracesEndpoint, disabled string
		want                               bool
	}{
		{},
		{endpoint: "https://otel.test", want: true},
		{tracesEndpoint: "https://otel.test", disabled: "false", want: true},
		{endpoint: "https://otel.test", disabled: "true"},
	} {
		t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", c.endpoint)
		t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", c.tracesEndpoint)
		t.Setenv("OTEL_SDK_DISABLED", c.disabled)
		if got := isEnabled(); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

func TestEachRecordGetsItsSpan(t *testing.T) {
	for _, c := range []struct {
		record         registry.Record
		name           string
		isRoot, failed bool
	}{
		{record: record("", "approved", nil), name: "approved", isRoot: true},
		{record: record("", "run-refused", nil), name: "run-refused", isRoot: true, failed: true},
		{record: record("run", "held", detail{"by_policy": true}), name: "submission", isRoot: true},
		{record: record("run", "failed", nil), name: "submission", isRoot: true, failed: true},
		{record: record("run", "run-end", nil), name: "gateway session", isRoot: true},
		{record: record("run", "ran-again", nil), name: "re-scan", isRoot: true},
		{record: record("run", "phase", detail{"phase": "scan"}), name: "phase scan"},
		{record: record("run", "sandbox-end", nil), name: "sandbox"},
		{record: record("run", "download", nil), name: "proxy decision"},
		{record: record("run", "call", nil), name: "gateway call"},
		{record: record("run", "violation", nil), name: "violation", failed: true},
	} {
		m := newInMemory(t)
		m.Watch(c.record)
		span := m.spans.Ended()[0]
		isRoot := !span.Parent().IsValid()
		failed := span.Status().Code == codes.Error
		if span.Name() != c.name || isRoot != c.isRoot || failed != c.failed {
			t.Errorf("%s: got %q, root %t, failed %t", c.record.Kind, span.Name(), isRoot, failed)
		}
	}
}

func TestAPartIsTheChildOfItsRunThoughItComesFirst(t *testing.T) {
	m := newInMemory(t)
	m.Watch(record("one", "call", detail{"ms": 1500}))
	m.Watch(record("two", "run-end", nil))
	m.Watch(record("one", "run-end", nil))
	spans := m.spans.Ended()
	part := spans[0]
	otherRun := spans[1].SpanContext()
	run := spans[2].SpanContext()
	if part.Parent().SpanID() != run.SpanID() || part.SpanContext().TraceID() != run.TraceID() {
		t.Error("the part is not a child of its run")
	}
	if part.SpanContext().SpanID() == run.SpanID() || otherRun.TraceID() == run.TraceID() {
		t.Error("an id is used twice")
	}
	if part.StartTime().UnixMilli() != 998_500 || part.EndTime().UnixMilli() != 1_000_000 {
		t.Errorf("the part lasted from %s to %s", part.StartTime(), part.EndTime())
	}
}

func TestASpanHoldsShortTextsAndNoArguments(t *testing.T) {
	got := map[string]string{}
	given := detail{"tool": "a\u202eb", "long": strings.Repeat("x", 400), "arguments": "private", "ms": 1.0}
	for _, pair := range detailAttributes(given) {
		got[string(pair.Key)] = pair.Value.AsString()
	}
	want := map[string]string{"vet.tool": "a<U+202E>b", "vet.long": strings.Repeat("x", 300) + "…"}
	if !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRecordsAreCounted(t *testing.T) {
	m := newInMemory(t)
	for _, r := range []registry.Record{
		record("run", "blocked", nil),
		record("run", "violation", detail{"kind": "network"}),
		record("run", "violation", detail{"kind": "file"}),
		record("run", "egress", nil),
		record("run", "download", detail{"allowed": true}),
		record("run", "download", nil),
		record("run", "sandbox-end", detail{"start_ms": 250, "teardown_ms": int64(500)}),
		record("run", "call", detail{"ms": 125.0}),
		record("run", "approved", nil),
	} {
		m.Watch(r)
	}
	m.wantMetrics(t, map[string]float64{
		"vet.blocked_attempts{during=vetting}":              1,
		"vet.blocked_attempts{during=use}":                  2,
		"vet.proxy.decisions{allowed=false,proxy=egress}":   1,
		"vet.proxy.decisions{allowed=true,proxy=egress}":    1,
		"vet.proxy.decisions{allowed=false,proxy=packages}": 1,
		"vet.proxy.decisions{allowed=true,proxy=packages}":  1,
		"vet.sandbox.start":                                 0.25,
		"vet.sandbox.teardown":                              0.5,
		"vet.gateway.call":                                  0.125,
	})
}

func TestGaugesShowSharesOnlyOnceSomethingIsApproved(t *testing.T) {
	m := newInMemory(t)
	state := State{QueueDepth: 3, Entries: registry.Census{ByStatus: map[reports.Status]int64{reports.Held: 1}}}
	if err := m.ExportGauges(func(context.Context) (State, error) { return state, nil }); err != nil {
		t.Fatal(err)
	}
	m.wantMetrics(t, map[string]float64{"vet.queue.depth{}": 3, "vet.entries{status=held}": 1})

	byStatus := map[reports.Status]int64{reports.Approved: 4}
	state = State{Entries: registry.Census{ByStatus: byStatus, Vetted: 4, Pinned: 2, Sandboxed: 1}}
	m.wantMetrics(t, map[string]float64{
		"vet.queue.depth{}":                  0,
		"vet.entries{status=approved}":       4,
		"vet.approved.share{kind=vetted}":    1,
		"vet.approved.share{kind=pinned}":    0.5,
		"vet.approved.share{kind=sandboxed}": 0.25,
	})
}
