// Package theme holds the style sheet that a report has, as a file and on the service's pages.
package theme

import _ "embed"

// Report is that style sheet.
//
//go:embed report.css
var Report string
