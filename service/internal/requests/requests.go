// Package requests lets people ask for a server, and follows each request through vetting to its decision.
// A request decides nothing: it leads to an entry, and repeats what became of that.
package requests

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/service/internal/jobs"
	"vet.invalid/vet/service/internal/operations"
)

// State is how far a request has got.
type State string

// The states. The last four are final.
const (
	Waiting  State = "waiting" // to be queued, which its host may have to be listed for
	Vetting  State = "vetting"
	Held     State = "held"
	Approved State = "approved"
	Rejected State = "rejected"
	Declined State = "declined" // by an admin, before it was vetted
	Failed   State = "failed"   // it could not be vetted
)

// MaxPurpose is how many characters a purpose may have.
const MaxPurpose = 1000

// ErrTooMany is wrapped by the error for someone who has asked too often.
var ErrTooMany = errors.New("too many requests")

// Request is a wish for a server, and what has become of it.
type Request struct {
	ID int64
	Wish
	State     State
	Entry     int64  // 0 until it has one
	Reason    string // for how it ended
	DecidedBy string
	Created   time.Time
	Closed    time.Time // zero while it is open
	Askers    []Asker   // the first comes first

	task string
}

// IsOpen reports whether the request is still to be decided.
func (r Request) IsOpen() bool { return r.Closed.IsZero() }

// Asker is someone who made or joined a request.
type Asker struct {
	User, Target, Purpose string
	At                    time.Time
}

// Config is what requests are followed with.
type Config struct {
	Registry    *registry.Registry
	Queue       *jobs.Queue
	NewTask     func(pipeline.Request) pipeline.Task
	FetchHosts  []string
	PerDay      uint // how often one person may ask
	SendsAlerts bool
}

// Tracker keeps the requests.
type Tracker struct {
	Config
	db *sqldb.DB
}

// NewTracker returns the tracker of a registry's requests.
func NewTracker(config Config) *Tracker {
	db, _ := config.Registry.Stores()
	return &Tracker{Config: config, db: db}
}

// Ask makes a request, or joins the open one for the same source. It reports whether there was one.
func (t *Tracker) Ask(ctx context.Context, user string, wish Wish, purpose string) (id int64, joined bool, err error) {
	purpose = strings.Join(strings.Fields(purpose), " ")
	if purpose == "" {
		return 0, false, operations.Mistakef("say what you need it for, since an admin weighs that against its rights")
	}
	if utf8.RuneCountInString(purpose) > MaxPurpose {
		return 0, false, operations.Mistakef("a purpose may have %d characters", MaxPurpose)
	}
	err = sqldb.InTransaction(ctx, t.db, func(tx *sqldb.Tx) error {
		if err := t.checkRate(ctx, tx, user); err != nil {
			return err
		}
		var err error
		if id, joined, err = t.findOrInsert(ctx, tx, wish); err != nil {
			return err
		}
		return addAsker(ctx, tx, id, Asker{User: user, Target: wish.String(), Purpose: purpose})
	})
	if err != nil {
		return 0, false, err
	}
	detail := map[string]any{"request": id, "purpose": purpose}
	event := registry.Event{Kind: "requested", Subject: wish.Target, Detail: detail}
	return id, joined, t.Registry.As(user).Log(ctx, event)
}

func (t *Tracker) checkRate(ctx context.Context, tx *sqldb.Tx, user string) error {
	const query = "SELECT count(*) FROM requesters WHERE actor = ? AND created > ?"
	asked, err := sqldb.Value[uint](ctx, tx, query, user, time.Now().Add(-24*time.Hour).Unix())
	if err != nil {
		return err
	}
	if asked >= t.PerDay {
		return fmt.Errorf("%w: one person may make %d in 24 hours; ask again later", ErrTooMany, t.PerDay)
	}
	return nil
}

func (t *Tracker) findOrInsert(ctx context.Context, tx *sqldb.Tx, wish Wish) (id int64, isOpen bool, err error) {
	const find = "SELECT coalesce(min(id), 0) FROM requests WHERE source = ? AND closed = 0"
	if id, err = sqldb.Value[int64](ctx, tx, find, wish.Source); err != nil || id != 0 {
		return id, true, err
	}
	text, err := json.Marshal(wish)
	if err != nil {
		return 0, false, err
	}
	// Its task is named now, so that however often it is queued, it is vetted once.
	task := t.NewTask(pipeline.Request{}).Run
	const insert = "INSERT INTO requests (source, wish, state, task, created) VALUES (?, ?, ?, ?, ?) RETURNING id"
	id, err = sqldb.Value[int64](ctx, tx, insert, wish.Source, string(text), Waiting, task, time.Now().Unix())
	return id, false, err
}

// addAsker adds someone to a request. If they are on it already, their first purpose stands.
func addAsker(ctx context.Context, tx *sqldb.Tx, id int64, asker Asker) error {
	const insert = "INSERT INTO requesters (request, actor, target, purpose, created) VALUES (?, ?, ?, ?, ?) " +
		"ON CONFLICT DO NOTHING"
	result, err := tx.ExecContext(ctx, insert, id, asker.User, asker.Target, asker.Purpose, time.Now().Unix())
	if err != nil {
		return err
	}
	if added, _ := result.RowsAffected(); added == 0 {
		return AskedAlready{Request: id}
	}
	return nil
}

// AskedAlready is the error for someone who asks twice for one server.
type AskedAlready struct{ Request int64 }

func (AskedAlready) Error() string { return "you have asked for this server already" }

// Decline ends a request that has not been vetted.
func (t *Tracker) Decline(ctx context.Context, admin string, id int64, reason string) error {
	if strings.TrimSpace(reason) == "" {
		return operations.Mistakef("a reason is required, for those who asked")
	}
	unlock, err := t.db.Lock(ctx, advancing)
	if err != nil {
		return err
	}
	defer unlock()
	r, err := t.find(ctx, id)
	if err != nil {
		return err
	}
	if r.State != Waiting {
		return registry.NewRefusal(fmt.Sprintf("the request is %s by now, and can no longer be declined", r.State))
	}
	detail := map[string]any{"request": id, "reason": reason}
	event := registry.Event{Kind: "declined", Subject: r.Target, Detail: detail}
	if err := t.Registry.As(admin).Log(ctx, event); err != nil {
		return err
	}
	return t.move(ctx, r, step{state: Declined, reason: reason, by: admin})
}
