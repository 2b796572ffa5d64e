package jobs

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"time"

	"filippo.io/age"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/service/internal/trial"
)

// This file takes a trial call to a worker. Its credentials must not rest in the database, its log or its backups, so
// the worker makes a key for the one call, and the service encrypts them to that.

const (
	// trialQueue has a place of its own on each worker, since an admin is waiting.
	trialQueue = "trials"
	// trialPatience is how long it may take for a worker to be found, to unpack the image and to make the call.
	trialPatience = trial.Timeout + time.Minute
)

// AwaitTrial has a worker make a trial call with some credentials, and returns what came of it.
func (q *Queue) AwaitTrial(ctx context.Context, call trial.Call, credentials map[string]string) (trial.Result, error) {
	id := rand.Text()
	if err := q.insert(ctx, taskRow{id: id, target: call.Report.Name, task: call}, trialQueue); err != nil {
		return trial.Result{}, err
	}
	defer q.forget(ctx, id)
	isSealed := false
	for began := time.Now(); time.Since(began) < trialPatience; time.Sleep(pollEvery) {
		var recipient string
		var outcome []byte
		row := q.db.QueryRowContext(ctx, "SELECT recipient, outcome FROM tasks WHERE id = ?", id)
		if err := row.Scan(&recipient, &outcome); err != nil {
			return trial.Result{}, err
		}
		if len(outcome) > 0 {
			return trial.DecodeResult(outcome), nil
		}
		if recipient != "" && !isSealed {
			if err := q.sealTo(ctx, id, recipient, credentials); err != nil {
				return trial.Result{}, err
			}
			isSealed = true
		}
	}
	if !isSealed {
		return trial.Result{Error: "no worker took the call; check that one of this release is running"}, nil
	}
	return trial.Result{Error: "the worker did not finish the call in time; it may have been made"}, nil
}

func (q *Queue) sealTo(ctx context.Context, id, recipient string, credentials map[string]string) error {
	key, err := age.ParseHybridRecipient(recipient)
	if err != nil {
		return err
	}
	var sealed bytes.Buffer
	plain, err := age.Encrypt(&sealed, key)
	if err != nil {
		return err
	}
	if err := json.NewEncoder(plain).Encode(credentials); err != nil {
		return err
	}
	if err := plain.Close(); err != nil {
		return err
	}
	_, err = q.db.ExecContext(ctx, "UPDATE tasks SET sealed = ? WHERE id = ?", sealed.Bytes(), id)
	return err
}

// performTrial makes the call that a task's JSON describes. What keeps it from doing so is told in the result.
func (w *Worker) performTrial(ctx context.Context, id string, text []byte) (trial.Result, error) {
	var call trial.Call
	if err := json.Unmarshal(text, &call); err != nil {
		return trial.Result{}, err
	}
	w.Log.Info("making a trial call", "task", id)
	credentials, err := w.receiveCredentials(ctx, id)
	if err != nil {
		return trial.Failure(err), nil
	}
	machine := trial.Machine{Home: w.Home, Store: w.Store, Outside: w.Outside}
	return machine.Make(ctx, call, credentials), nil
}

// receiveCredentials names a new key, and waits for what the service encrypts to it.
// Only one worker gets to name one, so a call that may have changed something is never made twice.
func (w *Worker) receiveCredentials(ctx context.Context, id string) (map[string]string, error) {
	key, err := age.GenerateHybridIdentity()
	if err != nil {
		return nil, err
	}
	const name = "UPDATE tasks SET recipient = ? WHERE id = ? AND recipient = ''"
	result, err := w.DB.ExecContext(ctx, name, key.Recipient().String(), id)
	if err != nil {
		return nil, err
	}
	if named, _ := result.RowsAffected(); named == 0 {
		return nil, errors.New("a worker stopped during the call, which may have been made")
	}
	for began := time.Now(); time.Since(began) < lease; time.Sleep(pollEvery / 4) {
		sealed, err := sqldb.Value[[]byte](ctx, w.DB, "SELECT sealed FROM tasks WHERE id = ?", id)
		if err != nil {
			return nil, err
		}
		if len(sealed) > 0 {
			return unseal(sealed, key)
		}
	}
	return nil, errors.New("nobody is waiting for the call any more")
}

func unseal(sealed []byte, key age.Identity) (map[string]string, error) {
	plain, err := age.Decrypt(bytes.NewReader(sealed), key)
	if err != nil {
		return nil, err
	}
	var credentials map[string]string
	err = json.NewDecoder(plain).Decode(&credentials)
	return credentials, err
}
