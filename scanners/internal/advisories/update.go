package advisories

import (
	"archive/zip"
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/reports"
)

var ecosystems = []string{reports.Npm, reports.PyPI, reports.Go}

const (
	maxArchive    = 4 << 30
	maxRecord     = 32 << 20
	downloadLimit = 30 * time.Minute
)

var errNotThere = errors.New("there is nothing at that address")

// importer adds records in one transaction, so that a failed update leaves the last one whole.
type importer struct {
	tx     *sql.Tx
	counts map[string]int
}

// Update adds the records of a bucket laid out as OSV's is, or of an archive, a folder
// or a single record. OSV withdraws records but never deletes them, so the rest are kept.
func (s Store) Update(ctx context.Context, source string, progress func(string)) (counts map[string]int, err error) {
	if err := os.MkdirAll(filepath.Dir(string(s)), 0o700); err != nil {
		return nil, err
	}
	db, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after a commit
	i, current := &importer{tx, map[string]int{}}, time.Now()
	if strings.HasPrefix(source, "https://") || strings.HasPrefix(source, "http://") {
		err = i.fetchAll(ctx, source, filepath.Dir(string(s)), progress)
	} else {
		current, err = i.readLocal(ctx, source)
	}
	if err == nil && len(i.counts) == 0 {
		err = errors.New("it holds no OSV record for npm, PyPI or Go")
	}
	for ecosystem := range i.counts {
		if err == nil {
			_, err = tx.ExecContext(ctx, "INSERT INTO ecosystems VALUES (?, ?) ON CONFLICT DO UPDATE SET updated = max(updated, excluded.updated)", ecosystem, current.Unix())
		}
	}
	if err != nil {
		return nil, err
	}
	return i.counts, tx.Commit()
}

func (i *importer) fetchAll(ctx context.Context, source, scratch string, progress func(string)) error {
	address, err := url.Parse(source)
	if err != nil {
		return errors.New("it is not a URL")
	}
	if strings.HasSuffix(address.Path, ".zip") {
		return i.fetch(ctx, address, scratch)
	}
	for _, ecosystem := range ecosystems {
		progress("fetching the advisories for " + ecosystem)
		// A company's mirror may carry only the ecosystems that it uses.
		if err := i.fetch(ctx, address.JoinPath(ecosystem, "all.zip"), scratch); err == nil {
			i.counts[ecosystem] += 0
		} else if !errors.Is(err, errNotThere) {
			return fmt.Errorf("%s/all.zip: %w", ecosystem, err)
		}
	}
	return nil
}

func (i *importer) fetch(ctx context.Context, address *url.URL, scratch string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	response, err := (&http.Client{Timeout: downloadLimit}).Do(request)
	if err != nil {
		return errors.Unwrap(err) // without the URL, which may hold a token
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return errNotThere
	} else if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answered %s", response.Status)
	}
	file, err := os.CreateTemp(scratch, "advisories-")
	if err != nil {
		return err
	}
	defer file.Close()
	_ = os.Remove(file.Name()) // so that not even a kill leaves it behind
	size, err := io.Copy(file, io.LimitReader(response.Body, maxArchive))
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return err
	}
	return i.readTree(ctx, archive)
}

// readLocal also returns when the file was written, since an old copy is no fresher for being read today.
func (i *importer) readLocal(ctx context.Context, source string) (time.Time, error) {
	info, err := os.Stat(source)
	switch {
	case err != nil:
		return time.Time{}, err
	case info.IsDir():
		err = i.readTree(ctx, os.DirFS(source))
	default:
		err = i.readFile(ctx, os.DirFS(filepath.Dir(source)), filepath.Base(source))
	}
	return info.ModTime(), err
}

func (i *importer) readTree(ctx context.Context, files fs.FS) error {
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if extension := strings.ToLower(path.Ext(name)); err != nil || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") || extension != ".json" && extension != ".zip" {
			return err
		}
		return i.readFile(ctx, files, name)
	})
}

func (i *importer) readFile(ctx context.Context, files fs.FS, name string) error {
	file, err := files.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if onDisk, ok := file.(*os.File); ok && !strings.EqualFold(path.Ext(name), ".json") {
		size, _ := onDisk.Seek(0, io.SeekEnd)
		archive, err := zip.NewReader(onDisk, size)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return i.readTree(ctx, archive)
	}
	text, err := io.ReadAll(io.LimitReader(file, maxRecord))
	var r record
	if err = cmp.Or(err, textfile.DecodeJSON(textfile.Decode(text), &r)); err == nil && r.ID == "" {
		err = errors.New("it has no id, so it is not an OSV record")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return i.add(ctx, r)
}

func (i *importer) add(ctx context.Context, r record) error {
	if _, err := i.tx.ExecContext(ctx, "DELETE FROM advisories WHERE id = ?", r.ID); err != nil {
		return err
	}
	raw, err := json.Marshal(r)
	if err != nil {
		return err
	}
	var counted []string
	for _, a := range r.Affected {
		ecosystem := a.Package.Ecosystem
		if !slices.Contains(ecosystems, ecosystem) {
			continue
		}
		if !slices.Contains(counted, ecosystem) {
			counted, i.counts[ecosystem] = append(counted, ecosystem), i.counts[ecosystem]+1
		}
		if r.Withdrawn != "" {
			continue
		}
		if _, err := i.tx.ExecContext(ctx, "INSERT OR REPLACE INTO advisories VALUES (?, ?, ?, ?)", ecosystem, normalName(a.Package), r.ID, raw); err != nil {
			return err
		}
	}
	return nil
}
