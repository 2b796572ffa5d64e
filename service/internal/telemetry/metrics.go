package telemetry

import (
	"context"
	"errors"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

type instruments struct {
	blocked, decisions       metric.Int64Counter
	start, teardown, latency metric.Float64Histogram
}

func (i *instruments) create(meter metric.Meter) error {
	var errs [5]error
	seconds := []metric.Float64HistogramOption{metric.WithUnit("s"), metric.WithExplicitBucketBoundaries(.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 60)}
	i.blocked, errs[0] = meter.Int64Counter("vet.blocked_attempts")
	i.decisions, errs[1] = meter.Int64Counter("vet.proxy.decisions")
	i.start, errs[2] = meter.Float64Histogram("vet.sandbox.start", seconds...)
	i.teardown, errs[3] = meter.Float64Histogram("vet.sandbox.teardown", seconds...)
	i.latency, errs[4] = meter.Float64Histogram("vet.gateway.call", seconds...)
	return errors.Join(errs[:]...)
}

func (i *instruments) count(record registry.Record) {
	ctx := context.Background()
	decide := func(proxy string, allowed bool) {
		i.decisions.Add(ctx, 1, metric.WithAttributes(attribute.String("proxy", proxy), attribute.Bool("allowed", allowed)))
	}
	switch record.Kind {
	case "blocked":
		i.blocked.Add(ctx, 1, metric.WithAttributes(attribute.String("during", "vetting")))
	case "violation":
		if i.blocked.Add(ctx, 1, metric.WithAttributes(attribute.String("during", "use"))); record.Detail["kind"] == "network" {
			decide("egress", false)
		}
	case "egress":
		decide("egress", true)
	case "download":
		decide("packages", record.Detail["allowed"] == true)
	case "sandbox-end":
		i.start.Record(ctx, lasted(record, "start_ms").Seconds())
		i.teardown.Record(ctx, lasted(record, "teardown_ms").Seconds())
	case "call":
		i.latency.Record(ctx, lasted(record, "ms").Seconds())
	}
}

// Gauge exports the state of a service, which read gives.
func (t *Telemetry) Gauge(read func(context.Context) (census registry.Census, queued int64, err error)) error {
	if t == nil {
		return nil
	}
	meter := t.metrics.Meter(scope)
	entries, entriesErr := meter.Int64ObservableGauge("vet.entries")
	share, shareErr := meter.Float64ObservableGauge("vet.approved.share")
	depth, depthErr := meter.Int64ObservableGauge("vet.queue.depth")
	_, err := meter.RegisterCallback(func(ctx context.Context, o metric.Observer) error {
		census, queued, err := read(ctx)
		if err != nil {
			return err
		}
		o.ObserveInt64(depth, queued)
		for status, count := range census.ByStatus {
			o.ObserveInt64(entries, count, metric.WithAttributes(attribute.String("status", string(status))))
		}
		for kind, count := range map[string]int64{"vetted": census.Vetted, "pinned": census.Pinned, "sandboxed": census.Sandboxed} {
			if approved := census.ByStatus[reports.Approved]; approved > 0 {
				o.ObserveFloat64(share, float64(count)/float64(approved), metric.WithAttributes(attribute.String("kind", kind)))
			}
		}
		return nil
	}, entries, share, depth)
	return errors.Join(entriesErr, shareErr, depthErr, err)
}
