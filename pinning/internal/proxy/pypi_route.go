package proxy

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// Route says where a Python package may come from. The zero value says the host's indexes, in their order.
type Route struct {
	Withheld bool     // from no index at all, since it has a source of its own
	Indexes  []string // the addresses that the submission gives; the first that knows the name has it
	Hashes   []string // of the files that the submission has locked
}

// Unserved is a package that was asked for, and that its route kept from the host's indexes.
type Unserved struct {
	Project string
	Index   string // the one that the host does not have; empty if the package is withheld
}

// routing is what a PyPI that follows routes has to know and to remember.
type routing struct {
	routeOf func(project string) Route

	lock     sync.Mutex
	unserved map[string]string // Unserved.Index by Unserved.Project
}

// publicIndexHosts are PyPI and the public mirrors of the whole of it. No name is private there.
var publicIndexHosts = []string{
	"pypi.org", "www.pypi.org", "pypi.python.org",
	"pypi.tuna.tsinghua.edu.cn", "mirrors.tuna.tsinghua.edu.cn", "mirrors.bfsu.edu.cn",
	"pypi.mirrors.ustc.edu.cn", "mirrors.ustc.edu.cn", "pypi.douban.com", "pypi.doubanio.com",
	"mirrors.aliyun.com", "mirrors.cloud.tencent.com", "mirrors.tencent.com",
	"repo.huaweicloud.com", "mirrors.huaweicloud.com",
}

// Following returns the same indexes, held to a route for each package. routeOf is called from many goroutines.
func (p *PyPI) Following(routeOf func(project string) Route) *PyPI {
	return &PyPI{
		CutOff:   p.CutOff,
		Offers:   p.Offers,
		upstream: p.upstream,
		indexes:  p.indexes,
		routing:  routing{routeOf: routeOf, unserved: map[string]string{}},
	}
}

// Unserved returns the packages that were asked for and kept back, in the order of their names.
func (p *PyPI) Unserved() []Unserved {
	p.routing.lock.Lock()
	defer p.routing.lock.Unlock()
	var all []Unserved
	for _, project := range slices.Sorted(maps.Keys(p.routing.unserved)) {
		all = append(all, Unserved{Project: project, Index: p.routing.unserved[project]})
	}
	return all
}

func (p *PyPI) noteUnserved(project, index string) {
	p.routing.lock.Lock()
	defer p.routing.lock.Unlock()
	p.routing.unserved[project] = index
}

// List returns a project's files, or none if no index on its route knows it.
func (p *PyPI) List(ctx context.Context, project string) ([]Distribution, error) {
	var route Route
	if p.routing.routeOf != nil {
		route = p.routing.routeOf(project)
	}
	if route.Withheld {
		p.noteUnserved(project, "")
		return nil, nil
	}
	if len(route.Indexes) == 0 {
		return p.listAtFirst(ctx, p.indexes, project)
	}
	for _, address := range route.Indexes {
		indexes := p.indexesFor(address)
		if len(indexes) == 0 {
			return p.listSameFiles(ctx, project, address, route.Hashes)
		}
		files, err := p.listAtFirst(ctx, indexes, project)
		if err != nil || len(files) > 0 {
			return files, err
		}
	}
	return nil, nil
}

// indexesFor returns the host's indexes that answer for an address that a submission gives. For the public index
// that is all of them, and for any other only the very same.
func (p *PyPI) indexesFor(address string) []*url.URL {
	wanted, err := url.Parse(address)
	if err != nil {
		return nil
	}
	if slices.Contains(publicIndexHosts, strings.ToLower(wanted.Host)) {
		return p.indexes
	}
	for _, index := range p.indexes {
		isSamePath := strings.TrimSuffix(index.Path, "/") == strings.TrimSuffix(wanted.Path, "/")
		if strings.EqualFold(index.Host, wanted.Host) && isSamePath {
			return []*url.URL{index}
		}
	}
	return nil
}

// listSameFiles stands in for an index that the host does not have. A package of the same name elsewhere may be a
// stranger's, so only files that have a locked hash are listed.
func (p *PyPI) listSameFiles(ctx context.Context, project, index string, hashes []string) ([]Distribution, error) {
	var same []Distribution
	if len(hashes) > 0 {
		files, err := p.listAtFirst(ctx, p.indexes, project)
		if err != nil {
			return nil, err
		}
		same = slices.DeleteFunc(files, func(file Distribution) bool {
			return !slices.Contains(hashes, file.Hashes["sha256"])
		})
	}
	if len(same) == 0 {
		p.noteUnserved(project, index)
	}
	return same, nil
}
