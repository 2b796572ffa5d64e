package server

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/access"
)

// BenchmarkPages stores 10,000 entries, four in five of them signed.
// With TMPDIR in memory that takes about a minute.
func BenchmarkPages(b *testing.B) {
	const entries, names = 10_000, 4000
	c := newCompany(b, nil)
	for i := range entries {
		verdict := reports.Pass
		if i%5 == 0 {
			verdict = reports.Review
		}
		c.add(testenv.Submission(b, fmt.Sprint("server-", i%names), fmt.Sprint(1+i/names, ".0")), verdict)
	}
	addRequestsAndDrift(b, c)
	for _, page := range []struct {
		name, path string
		most       int
	}{
		{"queue", "/?offset=%d", 1900},
		{"catalogue", "/catalogue?status=any&offset=%d", entries},
		{"search", "/catalogue?search=server-%d", names},
		{"search-in-vain", "/catalogue?status=any&search=absent-%d", names},
		{"review", "/entries/%d", entries},
		{"use", "/entries/%d/use", entries},
		{"package", "/packages?search=library-%d", 19},
		{"package-range", "/packages?search=library-%d@<2", 19},
		{"requests", "/requests?%d", 1},
		{"request", "/requests/%d", 200},
		{"rescans", "/rescans?offset=%d", 180},
		{"audit-blocked", "/audit?kind=blocked&%d", 1},
		{"audit-in-vain", "/audit?text=absent-%d", names},
		{"audit-of-server", "/audit?server=SERVER-%d", names},
		{"audit", "/audit?before=%d", entries},
		{"registry-api", "/v0.1/servers?cursor=%d", 7900},
	} {
		b.Run(page.name, func(b *testing.B) {
			var times []float64
			for b.Loop() {
				path := fmt.Sprintf(page.path, 1+rand.IntN(page.most))
				began := time.Now()
				if reply := c.ask(access.Admin, "GET "+path, ""); reply.Code != 200 {
					b.Fatal(reply.Body)
				}
				times = append(times, time.Since(began).Seconds()*1000)
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)*95/100], "p95-ms")
		})
	}
}

// addRequestsAndDrift adds 200 open requests, and two weeks of re-scans that each found the same of 200 entries.
func addRequestsAndDrift(b *testing.B, c *company) {
	c.requests.PerDay = 200
	for i := range 200 {
		c.want(303, c.ask(access.Admin, "POST /requests", fmt.Sprint("purpose=work&server=npm:wanted-", i)))
	}
	for range 14 {
		run := must(c.Registry.BeginRescan(b.Context(), ""))
		for i := range 200 {
			entry := must(c.Registry.Find(b.Context(), fmt.Sprint("#", i+1)))
			change := reports.Change{Kind: "finding", Message: strings.Repeat("a new finding ", 50)}
			result := reports.RescanResult{Name: entry.Name, Changes: []reports.Change{change}}
			if err := run.Save(b.Context(), entry, result, nil); err != nil {
				b.Fatal(err)
			}
		}
		if err := run.Finish(b.Context()); err != nil {
			b.Fatal(err)
		}
	}
}
