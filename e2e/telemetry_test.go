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

func newCollector(u *user) *collector {
	c := &collector{user: u}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		c.lock.Lock()
		defer c.lock.Unlock()
		body, _ := io.ReadAll(r.Body)
		var spans traces.ExportTraceServiceRequest
		var measured metrics.ExportMetricsServiceRequest
		if r.URL.Path == "/v1/metrics" && proto.Unmarshal(body, &measured) == nil {
			c.metrics.WriteString(measured.String())
		} else if proto.Unmarshal(body, &spans) == nil {
			c.spans = append(c.spans, spans.ResourceSpans[0].ScopeSpans[0].Spans...)
		}
	}))
	u.Cleanup(server.Close)
	u.env = append(u.env, "OTEL_EXPORTER_OTLP_ENDPOINT="+server.URL, "OTEL_METRIC_EXPORT_INTERVAL=2000")
	return c
}

// check requires that each record of a log has its span, and that the parts of a run hang under it.
func (c *collector) check(log string) {
	c.Helper()
	c.lock.Lock()
	defer c.lock.Unlock()
	names, hashes := map[string]string{}, map[string]bool{}
	for _, span := range c.spans {
		names[string(span.TraceId)+string(span.SpanId)] = span.Name
		for _, attribute := range span.Attributes {
			hashes[attribute.Key+attribute.Value.GetStringValue()] = true
		}
	}
	var tree []string
	for _, span := range c.spans {
		if span.EndTimeUnixNano > span.StartTimeUnixNano || span.Name == "blocked" || span.Name == "violation" {
			tree = append(tree, names[string(span.TraceId)+string(span.ParentSpanId)]+" > "+span.Name)
		}
	}
	c.contains(strings.Join(tree, "\n"), "submission > phase pin", "submission > phase scan", "submission > phase run", "submission > sandbox", "submission > blocked",
		"re-scan > sandbox", "gateway session > gateway call", "gateway session > violation")
	for line := range strings.Lines(log) {
		if !hashes[fmt.Sprintf("vet.audit.hashsha256:%x", sha256.Sum256([]byte(strings.TrimSpace(line))))] {
			c.Errorf("no span is tied to %s", line)
		}
	}
	c.contains(c.metrics.String(), "vet.approved.share", "vet.entries", "vet.queue.depth", "vet.blocked_attempts", "vet.sandbox.start", "vet.sandbox.teardown", "vet.gateway.call")
}
