package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"vet.invalid/vet/e2e/testenv"
)

const (
	chartAlerts    = chart + "/files/alerts.yaml"
	chartDashboard = chart + "/files/dashboard.json"
)

// Prometheus writes a metric's dots as underscores, and adds its unit and its kind.
func TestTheChartAsksOnlyForMetricsThatVetExports(t *testing.T) {
	exported := strings.ReplaceAll(read(t, "../service/internal/telemetry/metrics.go"), ".", "_")
	metric := regexp.MustCompile(`\b(vet_\w+?)(_total|_seconds_bucket|_seconds_count)?\b`)
	asked := metric.FindAllStringSubmatch(read(t, chartAlerts)+read(t, chartDashboard), -1)
	if len(asked) == 0 {
		t.Fatal("the chart asks for no metric")
	}
	kindOfEnding := map[string]string{
		"": "Gauge", "_total": "Counter", "_seconds_bucket": "Histogram", "_seconds_count": "Histogram",
	}
	for _, parts := range asked {
		if !strings.Contains(exported, kindOfEnding[parts[2]]+`("`+parts[1]+`"`) {
			t.Errorf("vet exports nothing that becomes %s", parts[0])
		}
	}
}

func TestTheChartsAlertsAndPanelsAreReadByPrometheus(t *testing.T) {
	if !*wholeCluster {
		t.Skip("make cluster runs this")
	}
	testenv.NeedPrograms(t, "prometheus")
	dir := t.TempDir()
	alerts, err := filepath.Abs(chartAlerts)
	must(t, err)
	write(t, dir+"/config.yaml", fmt.Sprintf("rule_files: [%q]", alerts))
	address := fmt.Sprint("127.0.0.1:", freePort(t))
	startProgram(t, exec.Command("prometheus", "--config.file", dir+"/config.yaml", "--storage.tsdb.path", dir+"/data",
		"--web.listen-address", address))
	eventually(t, "Prometheus took the alerts", func() bool { return answers("http://" + address + "/-/ready") })

	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	must(t, json.Unmarshal([]byte(read(t, chartDashboard)), &dashboard))
	for _, panel := range dashboard.Panels {
		query := panel.Targets[0].Expr
		if !answers("http://" + address + "/api/v1/query?query=" + url.QueryEscape(query)) {
			t.Errorf("Prometheus refuses %s", query)
		}
	}
}
