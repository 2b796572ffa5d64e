package store

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"

	"vet.invalid/vet/internal/sbom"
	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry/internal/packagequery"
	"vet.invalid/vet/reports"
)

// This file finds entries by the packages in them.

// packageKey spells a package's name as PyPI compares it, which does no harm to other ecosystems.
func packageKey(name string) string {
	key := strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(strings.TrimSpace(name)))
	return safetext.Clip(key, maxKeyLength)
}

// indexPackages lets an entry be found by its own package and by each that its report lists.
func (t *Tx) indexPackages(ctx context.Context, e Entry, contents reports.Contents) error {
	const statement = "INSERT INTO packages VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
	_, ownName, _ := strings.Cut(e.Source, ":")
	own := []reports.Package{{Name: ownName, Version: e.Version}}
	for _, p := range slices.Concat(own, contents.Dependencies, contents.Bundled) {
		if err := t.exec(ctx, statement, packageKey(p.Name), safetext.Clip(p.Version, 100), e.ID); err != nil {
			return err
		}
	}
	return nil
}

// unlisted remembers the entries whose reports list no package, with what their SBOMs name. The report of a bundle or
// an image from an earlier release is such a one, and its rows cannot be added to, since the audit log pins them.
type unlisted struct {
	lock     sync.Mutex
	readUpTo int64 // the ID of the last entry that was looked at
	// versions holds an entry's packages, by their keys. It is empty for an entry whose contents are unknown.
	versions map[int64]map[string][]string
}

// eachUnlisted visits the entries whose reports list no package, with the versions that their SBOMs name.
func (s *Store) eachUnlisted(ctx context.Context, visit func(id int64, versions map[string][]string)) error {
	s.unlisted.lock.Lock()
	defer s.unlisted.lock.Unlock()
	if err := s.readUnlisted(ctx); err != nil {
		return err
	}
	for id, versions := range s.unlisted.versions {
		visit(id, versions)
	}
	return nil
}

// readUnlisted looks at the entries that were stored since it was last called.
func (s *Store) readUnlisted(ctx context.Context) error {
	last, err := sqldb.Value[int64](ctx, s.db, "SELECT coalesce(max(id), 0) FROM entries")
	if err != nil {
		return err
	}
	const hasOnlyOwnRow = "id > ? AND NOT EXISTS (SELECT 1 FROM packages WHERE entry = entries.id LIMIT 1 OFFSET 1)"
	entries, err := s.entriesWhere(ctx, hasOnlyOwnRow, s.unlisted.readUpTo)
	if err != nil {
		return err
	}
	if s.unlisted.versions == nil {
		s.unlisted.versions = map[int64]map[string][]string{}
	}
	for _, e := range entries {
		bill, _ := s.SBOM(e) // without one, its contents are unknown
		versions := map[string][]string{}
		for _, p := range sbom.Inside(bill) {
			key := packageKey(p.Name)
			versions[key] = append(versions[key], p.Version)
		}
		s.unlisted.versions[e.ID] = versions
	}
	s.unlisted.readUpTo = last
	return nil
}

// narrowToHolders adds the condition that an entry holds a package, in one of the versions that a search names.
func (s *Store) narrowToHolders(ctx context.Context, where *sqldb.Where, search string) error {
	sought, err := packagequery.Parse(search)
	if err != nil {
		return err
	}
	key := packageKey(sought.Name)
	known, err := sqldb.Column(ctx, s.db, "SELECT DISTINCT version FROM packages WHERE name = ?", key)
	if err != nil {
		return err
	}
	args := []any{key}
	for _, version := range known {
		if sought.Admits(version) {
			args = append(args, version)
		}
	}
	var others []int64
	err = s.eachUnlisted(ctx, func(id int64, versions map[string][]string) {
		if slices.ContainsFunc(versions[key], sought.Admits) {
			others = append(others, id)
		}
	})
	if err != nil {
		return err
	}
	admitted := "NULL" + strings.Repeat(", ?", len(args)-1)
	holders := "SELECT entry FROM packages WHERE name = ? AND version IN (" + admitted + ")"
	where.And("(id IN ("+holders+") OR "+isAmong(others)+")", args...)
	return nil
}

// narrowToUnknown adds the condition that no package was found inside an entry.
func (s *Store) narrowToUnknown(ctx context.Context, where *sqldb.Where) error {
	var unknown []int64
	err := s.eachUnlisted(ctx, func(id int64, versions map[string][]string) {
		if len(versions) == 0 {
			unknown = append(unknown, id)
		}
	})
	where.And(isAmong(unknown))
	return err
}

// isAmong returns the condition that an entry has one of some IDs. There may be more than a query can have arguments.
func isAmong(ids []int64) string {
	numbers := []string{"0"}
	for _, id := range ids {
		numbers = append(numbers, strconv.FormatInt(id, 10))
	}
	return "id IN (" + strings.Join(numbers, ",") + ")"
}

// PackageVersions returns the versions of a package that an entry holds. A version in the search is ignored.
func (s *Store) PackageVersions(ctx context.Context, e Entry, search string) ([]string, error) {
	sought, err := packagequery.Parse(search)
	if err != nil {
		return nil, err
	}
	key := packageKey(sought.Name)
	held, err := sqldb.Column(ctx, s.db, "SELECT version FROM packages WHERE name = ? AND entry = ?", key, e.ID)
	if err != nil {
		return nil, err
	}
	err = s.eachUnlisted(ctx, func(id int64, versions map[string][]string) {
		if id == e.ID {
			held = append(held, versions[key]...)
		}
	})
	slices.Sort(held)
	return slices.Compact(held), err
}
