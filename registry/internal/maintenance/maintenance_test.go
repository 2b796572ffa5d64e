package maintenance

import (
	"archive/tar"
	"bytes"
	"encoding/base64"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/internal/network/alert"
	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/registry/internal/storetest"
	"vet.invalid/vet/reports"
)

func addEntry(t *testing.T, s *store.Store, name string, image v1.Image, status reports.Status) store.Entry {
	t.Helper()
	added := store.NewEntry{
		Report: &reports.Report{Name: name, Status: status},
		Image:  storetest.Must(s.Blobs.PutImage(image)),
		Run:    name,
	}
	var e store.Entry
	storetest.OK(t, s.InTransaction(t.Context(), func(tx *store.Tx) error {
		e = storetest.Must(tx.Insert(t.Context(), added))
		return nil
	}))
	return e
}

func newImage() v1.Image {
	image, _ := storetest.Server("", "")
	return image
}

func TestPruningTakesOnlyWhatNoEntryNeeds(t *testing.T) {
	ctx := t.Context()
	s := storetest.Open(t)
	log, _ := storetest.OpenLog(t, s)
	shared := newImage()
	approved := addEntry(t, s, "approved", shared, reports.Approved)
	addEntry(t, s, "revoked", shared, reports.Revoked)
	held := addEntry(t, s, "held", newImage(), reports.Held)
	rejected := addEntry(t, s, "rejected", newImage(), reports.Rejected)
	size := storetest.Must(s.Blobs.Manifest(rejected.Image)).Layers[0].Size

	later := time.Now().Add(time.Hour)
	for _, c := range []struct {
		pruning Pruning
		want    Pruned
	}{
		{Pruning{Before: time.Now().Add(-time.Hour)}, Pruned{}},
		{Pruning{Before: later, DryRun: true}, Pruned{Layers: 1, Bytes: size}},
		{Pruning{Before: later}, Pruned{Layers: 1, Bytes: size}},
		{Pruning{Before: later}, Pruned{}},
	} {
		if got := storetest.Must(c.pruning.Run(ctx, s, log, "ann")); got != c.want {
			t.Errorf("%+v: got %+v, want %+v", c.pruning, got, c.want)
		}
	}
	storetest.OK(t, s.Blobs.CheckImage(approved.Image))
	storetest.OK(t, s.Blobs.CheckImage(held.Image))
	storetest.Fails(t, s.Blobs.CheckImage(rejected.Image), "is missing")
	storetest.Must(s.Report(rejected))
	storetest.Equal(t, storetest.Must(log.Verify(ctx)), "1")
}

func TestABackupIsRestoredWholeOrNotAtAll(t *testing.T) {
	ctx := t.Context()
	s := storetest.Open(t)
	log, folder := storetest.OpenLog(t, s)
	addEntry(t, s, "notes", newImage(), reports.Held)
	var archive bytes.Buffer
	storetest.OK(t, Backup(ctx, s, log, &archive))

	home := t.TempDir()
	const lastMemberAndTrailer = 3 * 512
	cut := archive.Bytes()[:archive.Len()-lastMemberAndTrailer]
	storetest.Fails(t, Restore(bytes.NewReader(cut), home), "not a whole backup")
	storetest.Equal(t, storetest.Must(os.ReadDir(home)), "[]")

	storetest.OK(t, Restore(bytes.NewReader(archive.Bytes()), home))
	storetest.Fails(t, Restore(&archive, home), "is not empty")
	restored := storetest.Must(store.Open(ctx, store.Location{Home: home}))
	defer func() { storetest.OK(t, restored.Close()) }()
	storetest.OK(t, restored.Blobs.CheckImage(storetest.Must(restored.Find(ctx, "notes")).Image))
	_, restoredFolder := storetest.OpenLog(t, restored)
	storetest.Equal(t, storetest.Must(restoredFolder.Keys())[0].ID, storetest.Must(folder.Keys())[0].ID)
}

func TestAnArchiveCannotWriteOutsideItsFolder(t *testing.T) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, name := range []string{firstMember, "../../outside", lastMember} {
		storetest.OK(t, writer.WriteHeader(&tar.Header{Name: name}))
	}
	storetest.OK(t, writer.Close())
	parent := t.TempDir()
	storetest.Fails(t, Restore(&archive, filepath.Join(parent, "home")), "path escapes")
	_, err := os.Stat(filepath.Join(parent, "outside"))
	storetest.Fails(t, err, "no such file")
}

func TestAnAlertWaitsUntilItHasBeenSent(t *testing.T) {
	ctx := t.Context()
	s := storetest.Open(t)
	log, folder := storetest.OpenLog(t, s)
	e := addEntry(t, s, "notes", newImage(), reports.Approved)
	rescan := storetest.Must(BeginRescan(ctx, s, log, "ann", ""))
	alerts := []alert.Alert{{Key: "a", Body: "first"}, {Key: "b", Body: "second"}}
	storetest.OK(t, rescan.Save(ctx, e, reports.RescanResult{Status: reports.Drift}, alerts))

	var attempts []string
	send := func(next alert.Alert, signature string) error {
		raw := storetest.Must(base64.StdEncoding.DecodeString(signature))
		storetest.OK(t, folder.AllVerifiers()[0].VerifySignature(bytes.NewReader(raw), strings.NewReader(next.Body)))
		attempts = append(attempts, next.Body)
		if len(attempts) == 2 {
			return errors.New("the webhook is down")
		}
		return nil
	}
	storetest.Fails(t, SendAlerts(ctx, s, folder, send), "the webhook is down")
	storetest.OK(t, SendAlerts(ctx, s, folder, send))
	storetest.OK(t, SendAlerts(ctx, s, folder, send))
	storetest.Equal(t, attempts, "[first second second]")
}
