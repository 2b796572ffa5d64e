package pyproject

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"strings"
)

// namedIndex is an entry in a list of indexes, as uv, Poetry, PDM and Pipenv all write it.
type namedIndex struct {
	Name, URL         string
	Default, Explicit bool
	Priority          string // Poetry's
	Secondary         bool   // older Poetry's
}

// indexNamed returns the source for the index of some name.
func (p place) indexNamed(name string, indexes []namedIndex) Source {
	for _, index := range indexes {
		if strings.EqualFold(index.Name, name) {
			return p.indexSource(cmp.Or(index.URL, PublicIndex))
		}
	}
	if strings.EqualFold(name, "pypi") {
		return p.indexSource(PublicIndex)
	}
	return p.source(Missing, fmt.Sprintf("the index %q, whose address it does not give", name))
}

// addNamedIndexes reads PDM's list, in which the entry called pypi takes the place of the public index.
func (r *reader) addNamedIndexes(at place, indexes []namedIndex) {
	for _, index := range indexes {
		if strings.EqualFold(index.Name, "pypi") {
			r.addDefaultIndex(at, cmp.Or(index.URL, PublicIndex))
		} else {
			r.addIndex(at, cmp.Or(index.URL, index.Name))
		}
	}
}

// addIndex adds an index, or a folder of wheels, that is asked before the default one. pip and Poetry may ask the
// default one first, but that lets a public package take over a private name.
func (r *reader) addIndex(at place, address string) {
	source := at.indexSource(address)
	if _, err := fs.ReadDir(r.tree.FS(), source.Location); source.Kind == Wheels && err == nil {
		r.wheelFolders = append(r.wheelFolders, source)
	} else {
		r.Indexes = append(r.Indexes, source.Location)
	}
}

// addDefaultIndex adds an index that takes the place of the public one.
func (r *reader) addDefaultIndex(at place, address string) {
	if source := at.indexSource(address); source.Kind == Index {
		r.defaultIndexes = append(r.defaultIndexes, source.Location)
		return
	}
	r.addIndex(at, address)
	r.noIndex = true
}

// NoIndex stands in a list of indexes for the end of it, where a project will have no public package.
const NoIndex = "--no-index"

// settleIndexes ends the list of indexes, and makes each folder of wheels the source of the packages in it.
func (r *reader) settleIndexes() {
	switch {
	case len(r.defaultIndexes) > 0:
		r.Indexes = append(r.Indexes, r.defaultIndexes...)
	case r.noIndex:
		r.Indexes = append(r.Indexes, NoIndex)
	case len(r.Indexes) > 0:
		r.Indexes = append(r.Indexes, PublicIndex)
	}
	for _, folder := range r.wheelFolders {
		for _, file := range folder.Archives("") {
			r.addSource(PackageOfFile(path.Base(file)), folder)
		}
	}
}

// PackageOfFile returns notes-mcp for notes_mcp-1.0-py3-none-any.whl and for notes-mcp-1.0.tar.gz. For a file that
// is neither a wheel nor a source archive, it returns nothing.
func PackageOfFile(filename string) string {
	end := strings.LastIndexByte(filename, '-')
	if strings.HasSuffix(filename, ".whl") {
		end = strings.IndexByte(filename, '-')
	}
	if end < 0 || !archiveName.MatchString(filename) {
		return ""
	}
	return NormalName(filename[:end])
}
