// Package deploy holds the shipped CI jobs, so that vet catalogue init lays out these very files.
package deploy

import "embed"

// Jobs has the script vet-ci, and the folders github and gitlab with the jobs that run it.
//
//go:embed vet-ci github gitlab
var Jobs embed.FS
