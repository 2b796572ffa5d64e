package registry_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"vet.invalid/vet/registry"
)

func TestAnyOneChangeToTheAuditLogIsFound(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		r := must(registry.Open(t.Context(), t.TempDir(), "ann", registry.Storage{}))
		s := &store{T: t, Registry: r}
		for range 3 + random.IntN(6) {
			s.ok(r.Log(t.Context(), registry.Event{Kind: "noted", Subject: fmt.Sprintf("%c", random.IntN(0x3000)), Detail: map[string]any{"number": random.Int64()}}))
		}
		length, checkpoint := must(r.VerifyLog(t.Context())), must(r.Checkpoint(t.Context()))
		at := 1 + random.Int64N(length)
		other, offset := 1+(at+random.Int64N(length-1))%length, 1+random.IntN(150)
		change := []string{
			fmt.Sprintf("DELETE FROM audit WHERE seq = %d", at),
			fmt.Sprintf("DELETE FROM audit WHERE seq >= %d", at),
			fmt.Sprintf("UPDATE audit SET record = substr(record, 1, %d) || ' ' || substr(record, %d) WHERE seq = %d", offset, offset+1, at),
			fmt.Sprintf("UPDATE audit SET (record, signature) = (SELECT record, signature FROM audit WHERE seq = %d) WHERE seq = %d", other, at),
			fmt.Sprintf("INSERT INTO audit SELECT %d, entry, subject, image, actor, client, at, record, signature FROM audit WHERE seq = %d", length+1, at),
		}[seed%5]
		db, _ := r.Stores()
		must(db.ExecContext(t.Context(), "DROP TRIGGER audit_is_not_edited; DROP TRIGGER audit_is_not_cut; "+change))
		if _, err := r.VerifyLog(t.Context(), checkpoint); err == nil {
			t.Errorf("seed %d: this went unnoticed in a log of %d: %s", seed, length, change)
		}
		s.ok(r.Close())
	}
}
