package e2e

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	metrics "go.opentelemetry.io/proto/slim/otlp/collector/metrics/v1"
	traces "go.opentelemetry.io/proto/slim/otlp/collector/trace/v1"
	trace "go.opentelemetry.io/proto/slim/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// collector takes OTLP on loopback.
type collector struct {
	*user
	lock    sync.Mutex
	spans   []*trace.Span
	metrics strings.Builder
}

// newCollector starts one, and sends the user's telemetry to it.
func newCollector(u *user) *collector {
	c := &collector{user: u}
	server := httptest.NewServer(http.HandlerFunc(c.receive))
	u.Cleanup(server.Close)
	u.env = append(u.env, "OTEL_EXPORTER_OTLP_ENDPOINT="+server.URL, "OTEL_METRIC_EXPORT_INTERVAL=2000")
	return c
}

func (c *collector) receive(_ http.ResponseWriter, r *http.Request) {
	c.lock.Lock()
	defer c.lock.Unlock()
	body, _ := io.ReadAll(r.Body)
	var measured metrics.ExportMetricsServiceRequest
	if r.URL.Path == "/v1/metrics" && proto.Unmarshal(body, &measured) == nil {
		c.metrics.WriteString(measured.String())
		return
	}
	var spans traces.ExportTraceServiceRequest
	if proto.Unmarshal(body, &spans) == nil {
		c.spans = append(c.spans, spans.ResourceSpans[0].ScopeSpans[0].Spans...)
	}
}

// check requires that each record of a log has its span, and that the parts of a run hang under it.
func (c *collector) check(log string) {
	c.Helper()
	c.lock.Lock()
	defer c.lock.Unlock()
	c.contains(spanTree(c.spans),
		"submission > phase pin", "submission > phase scan", "submission > phase run",
		"submission > sandbox", "submission > blocked", "re-scan > sandbox",
		"gateway session > gateway call", "gateway session > violation")
	attributes := map[string]bool{} // each key with its value after it
	for _, span := range c.spans {
		for _, attribute := range span.Attributes {
			attributes[attribute.Key+attribute.Value.GetStringValue()] = true
		}
	}
	for line := range strings.Lines(log) {
		hash := sha256.Sum256([]byte(strings.TrimSpace(line)))
		if !attributes[fmt.Sprintf("vet.audit.hashsha256:%x", hash)] {
			c.Errorf("no span is tied to %s", line)
		}
	}
	c.contains(c.metrics.String(), "vet.approved.share", "vet.entries", "vet.queue.depth", "vet.blocked_attempts",
		"vet.sandbox.start", "vet.sandbox.teardown", "vet.gateway.call")
}

// spanTree returns a line "PARENT > CHILD" for each span that lasted some time, or that is an instant by nature.
func spanTree(spans []*trace.Span) string {
	names := map[string]string{}
	for _, span := range spans {
		names[string(span.TraceId)+string(span.SpanId)] = span.Name
	}
	var lines []string
	for _, span := range spans {
		isInstant := span.Name == "blocked" || span.Name == "violation"
		if span.EndTimeUnixNano > span.StartTimeUnixNano || isInstant {
			parent := names[string(span.TraceId)+string(span.ParentSpanId)]
			lines = append(lines, parent+" > "+span.Name)
		}
	}
	return strings.Join(lines, "\n")
}
