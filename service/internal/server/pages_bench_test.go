package server

import (
	"fmt"
	"math/rand/v2"
	"slices"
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
	for _, page := range []struct {
		name, path string
		most       int
	}{
		{"queue", "/?offset=%d", 1900},
		{"catalogue", "/catalogue?status=any&offset=%d", entries},
		{"search", "/catalogue?search=server-%d", names},
		{"search-in-vain", "/catalogue?status=any&search=absent-%d", names},
		{"review", "/entries/%d", entries},
		{"package", "/packages?search=library-%d", 19},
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
