package jobs

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"io"
	"log/slog"
	"strings"
	"testing"
	"time"

	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fixture is an empty queue, with a worker that is not running.
type fixture struct {
	*testing.T
	*Queue
	worker *Worker
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	t.Parallel()
	home := t.TempDir()
	r := must(registry.Open(t.Context(), home, "service", registry.Storage{}))
	t.Cleanup(func() { _ = r.Close() })
	db, store := r.Stores()
	worker := &Worker{DB: db, Store: store, Home: pipeline.Home(home), Log: slog.New(slog.DiscardHandler)}
	return fixture{T: t, Queue: must(Open(t.Context(), db)), worker: worker}
}

func (f fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) number(query string, args ...any) int64 {
	f.Helper()
	var number int64
	f.ok(f.db.QueryRowContext(f.Context(), query, args...).Scan(&number))
	return number
}

func (f fixture) jobOf(id string) int64 {
	return f.number("SELECT job FROM tasks WHERE id = ?", id)
}

// take does what River and a worker do as a task is delivered. It returns the id of the job.
func (f fixture) take(id string) int64 {
	job := f.jobOf(id)
	must(f.db.ExecContext(f.Context(), "UPDATE river_job SET state = 'running' WHERE id = ?", job))
	must(f.worker.claim(f.Context(), id, job))
	return job
}

// passTime makes every lease run out, and every postponed task due.
func (f fixture) passTime() {
	must(f.db.ExecContext(f.Context(), "UPDATE tasks SET seen = 1"))
}

func (f fixture) wantState(id, want string) *Submission {
	f.Helper()
	submission := must(f.Find(f.Context(), id))
	if submission.State != want {
		f.Fatalf("%s is %s, want %s", id, submission.State, want)
	}
	return submission
}

// storeAs returns a Concluder that says it has stored each outcome as one entry.
func storeAs(entry int64) Concluder {
	return func(context.Context, string, pipeline.Task, pipeline.Outcome) (int64, error) { return entry, nil }
}

func TestOnlyASubmissionCanBeFoundAndItGoesFirst(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	f.ok(f.Add(ctx, pipeline.Task{Run: "rescan"}, ""))
	f.ok(f.Add(ctx, pipeline.Task{Run: "submission"}, "ada"))
	for actor, want := range map[string]int64{"": 2, "ada": 1, "bob": 0} {
		if got := must(f.Depth(ctx, actor)); got != want {
			t.Errorf("the depth for %q is %d, want %d", actor, got, want)
		}
	}
	if _, err := f.Find(ctx, "rescan"); !errors.Is(err, registry.ErrNotFound) {
		t.Errorf("finding a re-scan's task: %v", err)
	}
	if unfinished := must(f.Unfinished(ctx, 10)); len(unfinished) != 1 || unfinished[0].By != "ada" {
		t.Errorf("unfinished are %+v", unfinished)
	}
	if f.number("SELECT id FROM river_job ORDER BY priority, id LIMIT 1") != f.jobOf("submission") {
		t.Error("the re-scan goes first")
	}
}

func TestOnlyATaskWhoseWorkerWentSilentIsHandedOutAgain(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	f.ok(f.Add(ctx, pipeline.Task{Run: "task"}, "ada"))
	queuedJob := f.jobOf("task")
	f.passTime()
	f.ok(f.Sweep(ctx))
	firstJob := f.take("task")
	if firstJob != queuedJob {
		t.Error("a task that only waited for a worker was handed out again")
	}
	f.ok(f.Sweep(ctx))
	f.wantState("task", Running)

	f.passTime()
	f.ok(f.Sweep(ctx))
	f.wantState("task", Queued)
	if _, err := f.worker.claim(ctx, "task", firstJob); !errors.Is(err, sql.ErrNoRows) {
		t.Errorf("the first job can still claim it: %v", err)
	}
}

func TestATaskIsGivenUpAfterFiveWorkersButHandingBackDoesNotCount(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	f.ok(f.Add(ctx, pipeline.Task{Run: "task"}, "ada"))
	f.ok(f.worker.handBack(ctx, "task", f.take("task")))
	f.ok(f.Sweep(ctx))
	for range 5 {
		f.wantState("task", Queued)
		f.ok(f.worker.noteFailure(ctx, "task", f.take("task"), errors.New("the disk is full")))
		f.passTime()
		f.ok(f.Sweep(ctx))
	}
	f.ok(f.ConcludeReady(ctx, storeAs(0)))
	const want = "5 workers in turn stopped before they had finished it; the last said: the disk is full"
	if got := f.wantState("task", Done).Error; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheFirstOutcomeIsKeptAndShownIfItBecameNoEntry(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	f.ok(f.Add(ctx, pipeline.Task{Run: "task"}, "ada"))
	for _, name := range []string{"first", "second"} {
		f.ok(saveOutcome(ctx, f.db, "task", pipeline.Outcome{Report: &reports.Report{Name: name}}))
	}
	f.ok(f.ConcludeReady(ctx, storeAs(0)))
	if report := f.wantState("task", Done).Report; report == nil || report.Name != "first" {
		t.Errorf("the report is %+v", report)
	}
}

func TestAFailedConclusionIsPostponedAndStopsNoOther(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	for _, actor := range []string{"ada", "bob"} {
		f.ok(f.Add(ctx, pipeline.Task{Run: actor}, actor))
		f.ok(saveOutcome(ctx, f.db, actor, pipeline.Outcome{Report: &reports.Report{}}))
	}
	// Earlier failures make the next delay longer than any run of this test.
	must(f.db.ExecContext(ctx, "UPDATE tasks SET attempts = 10"))
	failure := errors.New("no key")
	failForAda := func(_ context.Context, actor string, _ pipeline.Task, _ pipeline.Outcome) (int64, error) {
		if actor == "ada" {
			return 0, failure
		}
		return 1, nil
	}
	if err := f.ConcludeReady(ctx, failForAda); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	if done := f.wantState("bob", Done); done.Entry != 1 || done.Report != nil {
		t.Errorf("the other is %+v", done)
	}
	f.ok(f.ConcludeReady(ctx, storeAs(2)))
	if got := f.wantState("ada", Examined).Progress; got != "waiting to be recorded: no key" {
		t.Errorf("its progress is %q", got)
	}
	f.passTime()
	f.ok(f.ConcludeReady(ctx, storeAs(2)))
	if entry := f.wantState("ada", Done).Entry; entry != 2 {
		t.Errorf("it became entry %d", entry)
	}
}

func TestTheDelayDoublesUpToALimit(t *testing.T) {
	for failures, seconds := range map[int64]time.Duration{0: 1, 1: 2, 5: 32, 10: 1024, 100: 1024} {
		if got := retryDelay(failures); got != seconds*time.Second {
			t.Errorf("after %d failures: %s", failures, got)
		}
	}
}

func TestAWorkerAnswersATaskThatIsAwaited(t *testing.T) {
	f := newFixture(t)
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- f.worker.Run(ctx, 1) }()
	// A task from a later release is answered at once, with no sandbox.
	outcome, err := f.Await(ctx, pipeline.Task{Run: "task", Schema: "vet.task/v99"})
	stop()
	f.ok(errors.Join(err, <-stopped))
	if !strings.Contains(outcome.Error, "upgrade the workers") {
		t.Errorf("the outcome is %+v", outcome)
	}
	if left := f.number("SELECT count(*) FROM tasks"); left != 0 {
		t.Errorf("%d tasks are left", left)
	}
}

func TestAnUploadIsReadBackWholeAndOnlyForItsOwner(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	archive := append(make([]byte, partSize), "the second part"...)
	id := must(f.Upload(ctx, "ada", bytes.NewReader(archive), 2*partSize))
	if got := must(io.ReadAll(openUpload(ctx, f.db, id, "ada"))); !bytes.Equal(got, archive) {
		t.Errorf("%d bytes came back, of %d", len(got), len(archive))
	}
	if _, err := io.ReadAll(openUpload(ctx, f.db, id, "bob")); err == nil {
		t.Error("another user could read it")
	}
}

func TestUploadsAreLimitedForEachUserAndDeletedOnceUnneeded(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	upload := func(actor string) (string, error) { return f.Upload(ctx, actor, strings.NewReader("12345"), 10) }
	submitted := must(upload("ada"))
	must(upload("ada"))
	var refusal *registry.Refusal
	if _, err := upload("ada"); !errors.As(err, &refusal) {
		t.Errorf("beyond the quota: %v", err)
	}
	must(upload("bob"))
	f.ok(f.Add(ctx, pipeline.Task{Run: "task", Upload: submitted}, "ada"))
	wantUploads := func(when string, want int64) {
		t.Helper()
		if got := f.number("SELECT count(*) FROM uploads"); got != want {
			t.Errorf("%s there are %d uploads, want %d", when, got, want)
		}
	}
	f.ok(f.Sweep(ctx))
	wantUploads("while they are new", 3)
	must(f.db.ExecContext(ctx, "UPDATE uploads SET created = 1"))
	f.ok(f.Sweep(ctx))
	wantUploads("once they are old", 1)
	f.ok(saveOutcome(ctx, f.db, "task", pipeline.Outcome{Error: "failed"}))
	f.ok(f.ConcludeReady(ctx, storeAs(0)))
	wantUploads("once the task is done", 0)
}
