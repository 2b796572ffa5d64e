package audit_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/storetest"
)

func TestAnyOneChangeToTheAuditLogIsFound(t *testing.T) {
	f := newFixture(t)
	f.allowEdits()
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		var events []audit.Event
		for range 3 + random.IntN(6) {
			events = append(events, audit.Event{
				Kind:    "noted",
				Subject: fmt.Sprintf("%c", random.IntN(0x3000)),
				Detail:  map[string]any{"number": random.Int64()},
			})
		}
		f.exec("DELETE FROM audit")
		storetest.OK(t, f.Add(t.Context(), "ann", events...))
		length := storetest.Must(f.Verify(t.Context()))
		checkpoint := storetest.Must(f.Checkpoint(t.Context()))

		changes := randomChanges(random, length)
		change := changes[int(seed)%len(changes)]
		f.exec(change)
		if _, err := f.Verify(t.Context(), checkpoint); err == nil {
			t.Errorf("seed %d: this went unnoticed in a log of %d: %s", seed, length, change)
		}
	}
}

// randomChanges returns a statement for each way to change a log: to remove, cut, edit, replace and repeat.
func randomChanges(random *rand.Rand, length int64) []string {
	at := 1 + random.Int64N(length)
	other := 1 + (at+random.Int64N(length-1))%length
	offset := 1 + random.IntN(150)
	return []string{
		fmt.Sprintf("DELETE FROM audit WHERE seq = %d", at),
		fmt.Sprintf("DELETE FROM audit WHERE seq >= %d", at),
		fmt.Sprintf("UPDATE audit SET record = substr(record, 1, %d) || ' ' || substr(record, %d) WHERE seq = %d",
			offset, offset+1, at),
		fmt.Sprintf("UPDATE audit SET (record, signature) = (SELECT record, signature FROM audit WHERE seq = %d) "+
			"WHERE seq = %d", other, at),
		fmt.Sprintf("INSERT INTO audit SELECT %d, entry, subject, image, actor, client, at, record, signature "+
			"FROM audit WHERE seq = %d", length+1, at),
	}
}
