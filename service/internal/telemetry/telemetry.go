// Package telemetry makes OpenTelemetry's spans and metrics of audit records, so that each span is tied to a signed record.
package telemetry

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
)

const scope = "vet"

// Telemetry exports over OTLP. A nil one does nothing.
type Telemetry struct {
	traces  *sdktrace.TracerProvider
	metrics *sdkmetric.MeterProvider
	instruments
}

// Start follows OpenTelemetry's usual variables. It returns nil if they name no endpoint.
func Start(ctx context.Context) (*Telemetry, error) {
	if cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT"), os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")) == "" || os.Getenv("OTEL_SDK_DISABLED") == "true" {
		return nil, nil
	}
	spans, spansErr := otlptracehttp.New(ctx)
	metrics, metricsErr := otlpmetrichttp.New(ctx)
	self, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", scope)), resource.WithHost(), resource.WithFromEnv())
	if err = errors.Join(spansErr, metricsErr, err); err != nil {
		return nil, fmt.Errorf("set up OpenTelemetry: %w", err)
	}
	t := &Telemetry{
		traces:  sdktrace.NewTracerProvider(sdktrace.WithBatcher(spans, sdktrace.WithMaxQueueSize(1<<14)), sdktrace.WithResource(self), sdktrace.WithIDGenerator(givenIDs{})),
		metrics: sdkmetric.NewMeterProvider(sdkmetric.WithReader(sdkmetric.NewPeriodicReader(metrics)), sdkmetric.WithResource(self)),
	}
	return t, t.create(t.metrics.Meter(scope))
}

// Close sends what is waiting, for a short time.
func (t *Telemetry) Close() error {
	if t == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	return errors.Join(t.traces.Shutdown(ctx), t.metrics.Shutdown(ctx))
}

// givenIDs takes a span's ids from its context. They are worked out from the record, since a run's parts are recorded before the run itself.
type givenIDs struct{}

func (givenIDs) NewIDs(ctx context.Context) (trace.TraceID, trace.SpanID) {
	given := ctx.Value(givenIDs{}).(trace.SpanContextConfig)
	return given.TraceID, given.SpanID
}

func (g givenIDs) NewSpanID(ctx context.Context, _ trace.TraceID) trace.SpanID {
	_, id := g.NewIDs(ctx)
	return id
}

// Watch exports a record.
func (t *Telemetry) Watch(record registry.Record) {
	if t == nil {
		return
	}
	var detail map[string]any // as it is stored, whatever types it was made of
	text, _ := json.Marshal(record.Detail)
	_ = json.Unmarshal(text, &detail)
	record.Detail = detail
	t.count(record)

	run, own := sha256.Sum256([]byte(cmp.Or(record.Run, record.Digest()))), sha256.Sum256([]byte(record.Digest()))
	ids := trace.SpanContextConfig{TraceID: trace.TraceID(run[:16]), SpanID: trace.SpanID(run[16:24]), TraceFlags: trace.FlagsSampled}
	ctx, name := context.Background(), rootName(record)
	if name == "" {
		ctx, name = trace.ContextWithSpanContext(ctx, trace.NewSpanContext(ids)), spanName(record)
		ids.SpanID = trace.SpanID(own[:8])
	}
	_, span := t.traces.Tracer(scope).Start(context.WithValue(ctx, givenIDs{}, ids), name, trace.WithTimestamp(record.When().Add(-lasted(record, "ms"))), trace.WithAttributes(
		attribute.Int64("vet.audit.seq", record.Seq), attribute.String("vet.audit.hash", record.Digest()), attribute.String("vet.audit.kind", record.Kind),
		attribute.String("vet.subject", safetext.Shown(record.Subject)), attribute.String("vet.by", record.By)))
	for key, value := range detail {
		if text, isText := value.(string); isText && key != "arguments" {
			span.SetAttributes(attribute.String("vet."+key, safetext.Shown(safetext.Clip(text, 300))))
		}
	}
	if slices.Contains([]string{"failed", "violation", "blocked", "run-refused"}, record.Kind) {
		span.SetStatus(codes.Error, record.Kind)
	}
	span.End(trace.WithTimestamp(record.When()))
}

// rootName names the span of a whole run, if the record is the one that ends it.
func rootName(record registry.Record) string {
	switch {
	case record.Run == "":
		return record.Kind
	case record.Detail["by_policy"] == true || record.Kind == "failed":
		return "submission"
	}
	return map[string]string{"run-end": "gateway session", "ran-again": "re-scan"}[record.Kind]
}

func spanName(record registry.Record) string {
	if record.Kind == "phase" {
		return fmt.Sprint("phase ", record.Detail["phase"])
	}
	return cmp.Or(map[string]string{"sandbox-end": "sandbox", "egress": "proxy decision", "download": "proxy decision", "call": "gateway call"}[record.Kind], record.Kind)
}

func lasted(record registry.Record, key string) time.Duration {
	ms, _ := record.Detail[key].(float64)
	return time.Duration(ms * float64(time.Millisecond))
}
