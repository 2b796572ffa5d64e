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
// They overlap so that a secret is whole in at least one.
const (
	fragmentSize    = 16 << 10
	fragmentOverlap = 4 << 10
)

// notProduction matches the paths of tests, examples and documents.
var notProduction = regexp.MustCompile(`(?i)(^|/)(tests?|__tests__|testdata|fixtures?|examples?|docs?)/` +
	`|[._](test|spec|example|sample)\b` +
	`|\.(md|rst|map)$` +
	`|/METADATA$`)

// findSecrets runs gitleaks on the server's own files.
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
		if !isBinary(content) {
			j.report(secretsIn(ctx, detector, name, content)...)
		}
	}
	return nil
}

func isBinary(content []byte) bool {
	head := content[:min(len(content), 8000)]
	return bytes.IndexByte(head, 0) >= 0
}

func secretsIn(ctx context.Context, detector *detect.Detector, file string, content []byte) []reports.Finding {
	var findings []reports.Finding
	firstLine := 1 // of the fragment
	for start := 0; start < len(content); start += fragmentSize {
		text := string(content[start:min(len(content), start+fragmentSize+fragmentOverlap)])
		// No path is given: gitleaks skips some by name, and a submission chooses its names.
		fragment := detect.Fragment{Raw: text} //nolint:staticcheck // its successor is not accepted here yet
		for _, leak := range detector.DetectContext(ctx, fragment) {
			findings = append(findings, secretFinding(file, firstLine+leak.StartLine, leak.RuleID, leak.Secret))
		}
		firstLine += strings.Count(text[:min(len(text), fragmentSize)], "\n")
	}
	return findings
}

// secretFinding makes a finding of a match of the gitleaks rule named kind.
func secretFinding(file string, line int, kind, secret string) reports.Finding {
	message := fmt.Sprintf("%s holds what looks like a credential (%s): %s", file, kind, credential.Mask(secret))
	finding := filescan.HardcodedSecret.Finding(reports.StageStatic, message)
	finding.Location = &reports.Location{File: file, Line: line}
	finding.Subject = file + " " + kind
	if strings.HasPrefix(kind, "generic") || notProduction.MatchString(file) {
		finding.Severity = reports.Low
	}
	return finding
}
