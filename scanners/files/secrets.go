package files

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/zricethezav/gitleaks/v8/detect"

	"vet.invalid/vet/internal/credential"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/filescan"
)

// gitleaks tries a rule on all of a fragment once it sees a keyword, so small fragments are much faster.
const fragmentSize, fragmentOverlap = 16 << 10, 4 << 10

var notProduction = regexp.MustCompile(`(?i)(^|/)(tests?|__tests__|testdata|fixtures?|examples?|docs?)/|[._](test|spec|example|sample)\b|\.(md|rst|map)$|/METADATA$`)

func (j *job) findSecrets(ctx context.Context) error {
	detector, err := detect.NewDetectorDefaultConfig()
	if err != nil {
		return err
	}
	detector.IgnoreGitleaksAllow = true
	for _, name := range j.own {
		content, err := os.ReadFile(filepath.Join(j.app, name))
		if err != nil {
			return err
		}
		if bytes.IndexByte(content[:min(len(content), 8000)], 0) >= 0 {
			continue // binary
		}
		for start, line := 0, 1; start < len(content); start += fragmentSize {
			// No path is given: gitleaks skips some by name, and a submission chooses its names.
			fragment := string(content[start:min(len(content), start+fragmentSize+fragmentOverlap)])
			for _, leak := range detector.DetectContext(ctx, detect.Fragment{Raw: fragment}) { //nolint:staticcheck // its successor is not accepted here yet
				j.addSecret(name, line+leak.StartLine, leak.RuleID, leak.Secret)
			}
			line += strings.Count(fragment[:min(len(fragment), fragmentSize)], "\n")
		}
	}
	return nil
}

func (j *job) addSecret(file string, line int, kind, secret string) {
	finding := filescan.HardcodedSecret.Finding(reports.StageStatic, fmt.Sprintf("%s holds what looks like a credential (%s): %s", file, kind, credential.Mask(secret)))
	finding.Location, finding.Subject = &reports.Location{File: file, Line: line}, file+" "+kind
	if strings.HasPrefix(kind, "generic") || notProduction.MatchString(file) {
		finding.Severity = reports.Low
	}
	j.Findings = append(j.Findings, finding)
}
