package catalogue

import (
	"bytes"
	"embed"
	"strings"
	"text/template"

	"vet.invalid/vet/deploy"
)

//go:embed templates
var templateFiles embed.FS

// file is one file of the repository.
type file struct {
	path      string
	content   []byte
	isProgram bool
}

// source says what a file of the repository is made from: a shipped job, or a template.
type source struct {
	path string
	from string
}

const script = ".vet/vet-ci"

// jobs returns the shipped files that the plan needs. They are copied as they are.
func (p Plan) jobs() []source {
	jobs := []source{{script, "vet-ci"}}
	if p.CI == GitLab {
		return append(jobs, source{".vet/vet.gitlab-ci.yml", "gitlab/vet.gitlab-ci.yml"})
	}
	workflows := []string{"vet-check.yml", "vet-sign.yml", "vet-rescan.yml"}
	if p.Service != "" {
		workflows = []string{"vet-check.yml", "vet-merge.yml"}
	}
	for _, workflow := range workflows {
		jobs = append(jobs, source{".github/workflows/" + workflow, "github/" + workflow})
	}
	return jobs
}

// ownFiles returns the files that hold what is the company's own.
func (p Plan) ownFiles() []source {
	files := []source{
		{".vet/.gitattributes", "gitattributes"},
		{".vet/config.yaml", "config.yaml"},
		{"README.md", "README.md"},
		{"servers/README.md", "servers.md"},
		{"vet-policy.yaml", "policy.yaml"},
	}
	if p.Service != "" {
		files = append(files, source{".vet/service.yaml", "service.yaml"})
	}
	if p.CI == GitLab {
		return append(files, source{".gitlab-ci.yml", "gitlab-ci.yml"})
	}
	return append(files, source{".vet/ci.env", "ci.env"})
}

// facts is what the templates are filled from.
type facts struct {
	Plan
	Keys [][]string // the lines of each public key
}

// files returns all of the repository's files. keys are the public keys to trust, each in PEM.
func (p Plan) files(keys []string) ([]file, error) {
	var files []file
	for _, job := range p.jobs() {
		content, err := deploy.Jobs.ReadFile(job.from)
		if err != nil {
			return nil, err
		}
		files = append(files, file{path: job.path, content: content, isProgram: job.path == script})
	}
	known := facts{Plan: p}
	for _, key := range keys {
		known.Keys = append(known.Keys, strings.Split(strings.TrimSpace(key), "\n"))
	}
	for _, own := range p.ownFiles() {
		content, err := fill(own.from, known)
		if err != nil {
			return nil, err
		}
		files = append(files, file{path: own.path, content: content})
	}
	return files, nil
}

func fill(name string, known facts) ([]byte, error) {
	parsed, err := template.ParseFS(templateFiles, "templates/"+name+".tmpl")
	if err != nil {
		return nil, err
	}
	var filled bytes.Buffer
	err = parsed.Execute(&filled, known)
	return filled.Bytes(), err
}
