package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"vet.invalid/vet/e2e/testenv"
)

// prometheus takes metrics over OTLP, and has the chart's alerts as its rules.
type prometheus struct{ url, otlpEndpoint string }

func startPrometheus(t *testing.T) prometheus {
	testenv.NeedPrograms(t, "prometheus")
	dir := t.TempDir()
	alerts, err := filepath.Abs(chart + "/files/alerts.yaml")
	must(t, err)
	write(t, dir+"/config.yaml", fmt.Sprintf("rule_files: [%q]", alerts))
	address := fmt.Sprint("127.0.0.1:", freePort(t))
	startProgram(t, exec.Command("prometheus", "--config.file", dir+"/config.yaml", "--storage.tsdb.path", dir+"/data",
		"--web.listen-address", address, "--web.enable-otlp-receiver"))
	p := prometheus{url: "http://" + address, otlpEndpoint: "http://" + address + "/api/v1/otlp"}
	eventually(t, "Prometheus took the alerts", func() bool { return answers(p.url + "/-/ready") })
	return p
}

// series returns how many series a query gives.
func (p prometheus) series(t *testing.T, query string) int {
	response, err := http.Get(p.url + "/api/v1/query?query=" + url.QueryEscape(query))
	must(t, err)
	defer func() { _ = response.Body.Close() }()
	var reply struct {
		Error string
		Data  struct{ Result []any }
	}
	must(t, json.NewDecoder(response.Body).Decode(&reply))
	if reply.Error != "" {
		t.Fatalf("%s: %s", query, reply.Error)
	}
	return len(reply.Data.Result)
}

// mustServeTheChart requires that each panel of the dashboard has had data, and so has each metric of an alert.
func (p prometheus) mustServeTheChart(t *testing.T) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	must(t, json.Unmarshal([]byte(read(t, chart+"/files/dashboard.json")), &dashboard))
	queries := regexp.MustCompile(`vet_\w+(\{.*?\})?`).FindAllString(read(t, chart+"/files/alerts.yaml"), -1)
	for _, panel := range dashboard.Panels {
		queries = append(queries, panel.Targets[0].Expr)
	}
	for _, query := range queries {
		lately := "last_over_time((" + query + ")[10m:1s])"
		eventually(t, "there was data for "+query, func() bool { return p.series(t, lately) > 0 })
	}
}
