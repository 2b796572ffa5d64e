package telemetry

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
)

const maxAttributeSize = 300

// exportSpan makes the span of a record. The record that ends a run is the root span, and its other records are the
// children. They are recorded before the root is, so every id is derived from the record and none is random.
func exportSpan(tracer trace.Tracer, record registry.Record) {
	ctx := context.Background()
	ids := rootIDs(record)
	name := rootName(record)
	if name == "" {
		ctx = trace.ContextWithSpanContext(ctx, trace.NewSpanContext(ids))
		ids.SpanID = childID(record)
		name = childName(record)
	}
	end := record.When()
	start := end.Add(-durationOf(record, "ms"))
	_, span := tracer.Start(context.WithValue(ctx, idsKey{}, ids), name,
		trace.WithTimestamp(start), trace.WithAttributes(recordAttributes(record)...))
	span.SetAttributes(detailAttributes(record.Detail)...)
	if isFailure(record.Kind) {
		span.SetStatus(codes.Error, record.Kind)
	}
	span.End(trace.WithTimestamp(end))
}

// rootIDs returns the ids of the root span of a record's run. A record of no run is a trace by itself.
func rootIDs(record registry.Record) trace.SpanContextConfig {
	hash := sha256.Sum256([]byte(cmp.Or(record.Run, record.Digest())))
	return trace.SpanContextConfig{
		TraceID:    trace.TraceID(hash[:16]),
		SpanID:     trace.SpanID(hash[16:24]),
		TraceFlags: trace.FlagsSampled,
	}
}

func childID(record registry.Record) trace.SpanID {
	hash := sha256.Sum256([]byte(record.Digest()))
	return trace.SpanID(hash[:8])
}

// rootName returns the name of the span of a whole run, if the record is the one that ends it.
func rootName(record registry.Record) string {
	switch {
	case record.Run == "":
		return record.Kind
	case record.Detail["by_policy"] == true || record.Kind == "failed":
		return "submission"
	case record.Kind == "run-end":
		return "gateway session"
	case record.Kind == "ran-again":
		return "re-scan"
	}
	return ""
}

// childName returns the name of the span of one part of a run.
func childName(record registry.Record) string {
	switch record.Kind {
	case "phase":
		return fmt.Sprint("phase ", record.Detail["phase"])
	case "sandbox-end":
		return "sandbox"
	case "egress", "download":
		return "proxy decision"
	case "call":
		return "gateway call"
	}
	return record.Kind
}

func isFailure(kind string) bool {
	switch kind {
	case "failed", "violation", "blocked", "run-refused":
		return true
	}
	return false
}

// recordAttributes returns what ties a span to its record in the audit log.
func recordAttributes(record registry.Record) []attribute.KeyValue {
	return []attribute.KeyValue{
		attribute.Int64("vet.audit.seq", record.Seq),
		attribute.String("vet.audit.hash", record.Digest()),
		attribute.String("vet.audit.kind", record.Kind),
		attribute.String("vet.subject", safetext.Masked(record.Subject)),
		attribute.String("vet.by", record.By),
	}
}

// detailAttributes returns the texts in a record's detail, clipped and escaped. A call's arguments are left out.
func detailAttributes(detail map[string]any) []attribute.KeyValue {
	var attributes []attribute.KeyValue
	for key, value := range detail {
		if text, isText := value.(string); isText && key != "arguments" {
			shown := safetext.Masked(safetext.Clip(text, maxAttributeSize))
			attributes = append(attributes, attribute.String("vet."+key, shown))
		}
	}
	return attributes
}

// idsKey is the context key of the trace.SpanContextConfig that holds a new span's ids.
type idsKey struct{}

// idsFromContext is an id generator that gives each span the ids that exportSpan has derived for it.
type idsFromContext struct{}

func (idsFromContext) NewIDs(ctx context.Context) (trace.TraceID, trace.SpanID) {
	ids := ctx.Value(idsKey{}).(trace.SpanContextConfig)
	return ids.TraceID, ids.SpanID
}

func (g idsFromContext) NewSpanID(ctx context.Context, _ trace.TraceID) trace.SpanID {
	_, id := g.NewIDs(ctx)
	return id
}
