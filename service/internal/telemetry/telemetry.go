// Package telemetry turns audit records into OpenTelemetry's spans and metrics,
// so that each span is tied to a signed record.
package telemetry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"vet.invalid/vet/registry"
)

const (
	scope           = "vet"
	maxWaitingSpans = 1 << 14
	closeTimeout    = 3 * time.Second
)

// Telemetry exports over OTLP. A nil one does nothing.
type Telemetry struct {
	traces      *sdktrace.TracerProvider
	metrics     *sdkmetric.MeterProvider
	instruments instruments
}

// Start sets up the export as OpenTelemetry's usual variables say. It returns nil if they name no endpoint.
func Start(ctx context.Context) (*Telemetry, error) {
	if !isEnabled() {
		return nil, nil
	}
	t, err := exportOverOTLP(ctx)
	if err != nil {
		return nil, fmt.Errorf("set up OpenTelemetry: %w", err)
	}
	return t, nil
}

func isEnabled() bool {
	if os.Getenv("OTEL_SDK_DISABLED") == "true" {
		return false
	}
	return os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT") != "" || os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") != ""
}

func exportOverOTLP(ctx context.Context) (*Telemetry, error) {
	spans, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, err
	}
	metrics, err := otlpmetrichttp.New(ctx)
	if err != nil {
		return nil, err
	}
	self, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", scope)),
		resource.WithHost(),
		resource.WithFromEnv())
	if err != nil {
		return nil, err
	}
	batcher := sdktrace.NewBatchSpanProcessor(spans, sdktrace.WithMaxQueueSize(maxWaitingSpans))
	return newTelemetry(self, batcher, sdkmetric.NewPeriodicReader(metrics))
}

func newTelemetry(self *resource.Resource, spans sdktrace.SpanProcessor, reader sdkmetric.Reader) (*Telemetry, error) {
	traces := sdktrace.NewTracerProvider(
		sdktrace.WithSpanProcessor(spans),
		sdktrace.WithResource(self),
		sdktrace.WithIDGenerator(idsFromContext{}))
	metrics := sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader), sdkmetric.WithResource(self))
	instruments, err := newInstruments(metrics.Meter(scope))
	if err != nil {
		return nil, err
	}
	return &Telemetry{traces: traces, metrics: metrics, instruments: instruments}, nil
}

// Close sends what is still waiting, and gives up after a short time.
func (t *Telemetry) Close() error {
	if t == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	return errors.Join(t.traces.Shutdown(ctx), t.metrics.Shutdown(ctx))
}

// Watch exports an audit record as a span, and counts it in the metrics.
func (t *Telemetry) Watch(record registry.Record) {
	if t == nil {
		return
	}
	record.Detail = asStored(record.Detail)
	t.instruments.count(record)
	exportSpan(t.traces.Tracer(scope), record)
}

// asStored returns a record's detail with the types of JSON, whatever types it was made of.
func asStored(detail map[string]any) map[string]any {
	var stored map[string]any
	text, _ := json.Marshal(detail) // it has been stored as JSON already
	_ = json.Unmarshal(text, &stored)
	return stored
}

// durationOf reads the milliseconds that a record's detail holds under key.
func durationOf(record registry.Record, key string) time.Duration {
	milliseconds, _ := record.Detail[key].(float64)
	return time.Duration(milliseconds * float64(time.Millisecond))
}
