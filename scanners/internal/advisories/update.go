package advisories

import (
	"archive/zip"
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
)

const (
	maxArchive    = 4 << 30
	maxRecord     = 32 << 20
	downloadLimit = 30 * time.Minute
)

var errNotThere = errors.New("there is nothing at that address")

// importer adds records in one transaction, so that a failed update leaves the last one whole.
type importer struct {
	tx     *sql.Tx
	counts map[string]int // of records, by ecosystem
}

// Update adds the records of a bucket laid out as OSV's is, or of an archive, a folder
// or a single record. OSV withdraws records but never deletes them, so the rest are kept.
func (s Store) Update(ctx context.Context, source string, progress func(string)) (map[string]int, error) {
	folder := filepath.Dir(string(s))
	if err := os.MkdirAll(folder, 0o700); err != nil {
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

	i := &importer{tx: tx, counts: map[string]int{}}
	asOf := time.Now()
	if strings.HasPrefix(source, "https://") || strings.HasPrefix(source, "http://") {
		err = i.fetchAll(ctx, source, folder, progress)
	} else {
		asOf, err = i.readLocal(ctx, source)
	}
	if err != nil {
		return nil, err
	}
	if len(i.counts) == 0 {
		return nil, errors.New("it holds no OSV record for npm, PyPI or Go")
	}
	if err := i.markUpdated(ctx, asOf); err != nil {
		return nil, err
	}
	return i.counts, tx.Commit()
}

// markUpdated notes how fresh the imported ecosystems are. An old copy never makes one staler than it was.
func (i *importer) markUpdated(ctx context.Context, asOf time.Time) error {
	const upsert = "INSERT INTO ecosystems VALUES (?, ?) " +
		"ON CONFLICT DO UPDATE SET updated = max(updated, excluded.updated)"
	for ecosystem := range i.counts {
		if _, err := i.tx.ExecContext(ctx, upsert, ecosystem, asOf.Unix()); err != nil {
			return err
		}
	}
	return nil
}

// fetchAll imports the archive at a URL, or each ecosystem's archive in the bucket there.
func (i *importer) fetchAll(ctx context.Context, source, scratch string, progress func(string)) error {
	address, err := url.Parse(source)
	if err != nil {
		return errors.New("it is not a URL")
	}
	if strings.HasSuffix(address.Path, ".zip") {
		return i.fetch(ctx, address, scratch)
	}
	for _, ecosystem := range Ecosystems {
		progress("fetching the advisories for " + ecosystem)
		err := i.fetch(ctx, address.JoinPath(ecosystem, "all.zip"), scratch)
		if errors.Is(err, errNotThere) {
			continue // a company's mirror may carry only the ecosystems that it uses
		}
		if err != nil {
			return fmt.Errorf("%s/all.zip: %w", ecosystem, err)
		}
		// An empty archive brings its ecosystem up to date too.
		if _, counted := i.counts[ecosystem]; !counted {
			i.counts[ecosystem] = 0
		}
	}
	return nil
}

// fetch imports one archive, by way of a file in the folder scratch.
func (i *importer) fetch(ctx context.Context, address *url.URL, scratch string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	client := &http.Client{Timeout: downloadLimit}
	response, err := client.Do(request)
	if err != nil {
		return errors.Unwrap(err) // without the URL, which may hold a token
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return errNotThere
	}
	if response.StatusCode != http.StatusOK {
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

// readLocal imports a file or a folder. It returns when that was written,
// since an old copy is no fresher for being read today.
func (i *importer) readLocal(ctx context.Context, source string) (time.Time, error) {
	info, err := os.Stat(source)
	if err != nil {
		return time.Time{}, err
	}
	if info.IsDir() {
		return info.ModTime(), i.readTree(ctx, os.DirFS(source))
	}
	return info.ModTime(), i.readFile(ctx, os.DirFS(filepath.Dir(source)), filepath.Base(source))
}

// readTree imports every record and archive in a folder or an archive, but for hidden files.
func (i *importer) readTree(ctx context.Context, files fs.FS) error {
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
			return nil
		}
		switch strings.ToLower(path.Ext(name)) {
		case ".json", ".zip":
			return i.readFile(ctx, files, name)
		}
		return nil
	})
}

// readFile imports a record, or an archive that is on disk. An archive inside another is not opened.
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
	r, err := readRecord(file)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return i.add(ctx, r)
}

func readRecord(file io.Reader) (record, error) {
	content, err := io.ReadAll(io.LimitReader(file, maxRecord))
	if err != nil {
		return record{}, err
	}
	var r record
	if err := textfile.DecodeJSON(textfile.Decode(content), &r); err != nil {
		return record{}, err
	}
	if r.ID == "" {
		return record{}, errors.New("it has no id, so it is not an OSV record")
	}
	return r, nil
}

// add stores a record under each package that it affects, in place of any earlier copy.
// A withdrawn record is counted, and only removes that copy.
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
		if !slices.Contains(Ecosystems, ecosystem) {
			continue
		}
		if !slices.Contains(counted, ecosystem) {
			counted = append(counted, ecosystem)
			i.counts[ecosystem]++
		}
		if r.Withdrawn != "" {
			continue
		}
		const insert = "INSERT OR REPLACE INTO advisories VALUES (?, ?, ?, ?)"
		if _, err := i.tx.ExecContext(ctx, insert, ecosystem, normalName(a.Package), r.ID, raw); err != nil {
			return err
		}
	}
	return nil
}
