package telemetry

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// instruments are the metrics that are counted from audit records.
type instruments struct {
	blockedAttempts metric.Int64Counter
	proxyDecisions  metric.Int64Counter
	sandboxStart    metric.Float64Histogram
	sandboxTeardown metric.Float64Histogram
	gatewayCall     metric.Float64Histogram
}

func newInstruments(meter metric.Meter) (instruments, error) {
	inSeconds := []metric.Float64HistogramOption{
		metric.WithUnit("s"),
		metric.WithExplicitBucketBoundaries(.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 60),
	}
	var i instruments
	var err error
	if i.blockedAttempts, err = meter.Int64Counter("vet.blocked_attempts"); err != nil {
		return i, err
	}
	if i.proxyDecisions, err = meter.Int64Counter("vet.proxy.decisions"); err != nil {
		return i, err
	}
	if i.sandboxStart, err = meter.Float64Histogram("vet.sandbox.start", inSeconds...); err != nil {
		return i, err
	}
	if i.sandboxTeardown, err = meter.Float64Histogram("vet.sandbox.teardown", inSeconds...); err != nil {
		return i, err
	}
	i.gatewayCall, err = meter.Float64Histogram("vet.gateway.call", inSeconds...)
	return i, err
}

func (i instruments) count(record registry.Record) {
	ctx := context.Background()
	switch record.Kind {
	case "blocked":
		i.blockedAttempts.Add(ctx, 1, label("during", "vetting"))
	case "violation":
		i.blockedAttempts.Add(ctx, 1, label("during", "use"))
		if record.Detail["kind"] == "network" {
			i.countProxyDecision(ctx, "egress", false)
		}
	case "egress":
		i.countProxyDecision(ctx, "egress", true)
	case "download":
		i.countProxyDecision(ctx, "packages", record.Detail["allowed"] == true)
	case "sandbox-end":
		i.sandboxStart.Record(ctx, durationOf(record, "start_ms").Seconds())
		i.sandboxTeardown.Record(ctx, durationOf(record, "teardown_ms").Seconds())
	case "call":
		i.gatewayCall.Record(ctx, durationOf(record, "ms").Seconds())
	}
}

func (i instruments) countProxyDecision(ctx context.Context, proxy string, allowed bool) {
	labels := metric.WithAttributes(attribute.String("proxy", proxy), attribute.Bool("allowed", allowed))
	i.proxyDecisions.Add(ctx, 1, labels)
}

func label(key, value string) metric.MeasurementOption {
	return metric.WithAttributes(attribute.String(key, value))
}

// State is what a service holds at one moment.
type State struct {
	Entries    registry.Census
	QueueDepth int64
}

// ExportGauges exports the state of a service. It calls read each time that the metrics are collected.
func (t *Telemetry) ExportGauges(read func(context.Context) (State, error)) error {
	if t == nil {
		return nil
	}
	meter := t.metrics.Meter(scope)
	g, err := newGauges(meter)
	if err != nil {
		return err
	}
	collect := func(ctx context.Context, observer metric.Observer) error {
		state, err := read(ctx)
		if err != nil {
			return err
		}
		g.observe(observer, state)
		return nil
	}
	_, err = meter.RegisterCallback(collect, g.entries, g.approvedShare, g.queueDepth)
	return err
}

// gauges are the metrics that show a State.
type gauges struct {
	entries       metric.Int64ObservableGauge
	approvedShare metric.Float64ObservableGauge
	queueDepth    metric.Int64ObservableGauge
}

func newGauges(meter metric.Meter) (gauges, error) {
	var g gauges
	var err error
	if g.entries, err = meter.Int64ObservableGauge("vet.entries"); err != nil {
		return g, err
	}
	if g.approvedShare, err = meter.Float64ObservableGauge("vet.approved.share"); err != nil {
		return g, err
	}
	g.queueDepth, err = meter.Int64ObservableGauge("vet.queue.depth")
	return g, err
}

func (g gauges) observe(observer metric.Observer, state State) {
	observer.ObserveInt64(g.queueDepth, state.QueueDepth)
	census := state.Entries
	for status, count := range census.ByStatus {
		observer.ObserveInt64(g.entries, count, label("status", string(status)))
	}
	approved := float64(census.ByStatus[reports.Approved])
	if approved == 0 {
		return
	}
	observer.ObserveFloat64(g.approvedShare, float64(census.Vetted)/approved, label("kind", "vetted"))
	observer.ObserveFloat64(g.approvedShare, float64(census.Pinned)/approved, label("kind", "pinned"))
	observer.ObserveFloat64(g.approvedShare, float64(census.Sandboxed)/approved, label("kind", "sandboxed"))
}
