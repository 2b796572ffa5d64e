package catalogue

import (
	"path/filepath"
	"slices"

	"vet.invalid/vet/internal/text/safetext"
)

// Steps returns what only an admin can do, in order.
func (p Plan) Steps(outcome Outcome) []string {
	var steps []string
	if slices.Contains(outcome.Kept, ".gitlab-ci.yml") {
		steps = append(steps,
			"Have .gitlab-ci.yml include .vet/vet.gitlab-ci.yml, and set the variables that it names.")
	}
	if slices.Contains(outcome.Kept, "vet-policy.yaml") && p.Publish != "" {
		steps = append(steps, "See that vet-policy.yaml says publish: "+p.Publish+".")
	}
	if p.Release == "" {
		steps = append(steps, "Put the Linux tarball of make dist where the runners can fetch it, "+
			"and set VET_RELEASE and VET_RELEASE_SHA256 in "+p.settingsFile()+".")
	}
	if p.Service != "" {
		steps = append(steps, p.serviceStep())
	} else {
		steps = append(steps, p.runnerStep())
	}
	if p.Publish != "" {
		steps = append(steps, "As this user, docker login to the host of "+p.Publish+", so that vet can publish there.")
	}
	return append(steps, p.pushStep(), p.developersStep())
}

func (p Plan) settingsFile() string {
	if p.CI == GitLab {
		return ".gitlab-ci.yml"
	}
	return ".vet/ci.env"
}

func (p Plan) serviceStep() string {
	if p.ServiceIsThere {
		return "Add the list ci of .vet/service.yaml to the service's configuration, and restart it."
	}
	settings := safetext.ShellWords(filepath.Join(p.Folder, ".vet/service.yaml"))
	policy := safetext.ShellWords(filepath.Join(p.Folder, "vet-policy.yaml"))
	return "Start the service here, behind a TLS proxy for " + p.Service +
		": VET_CONFIG=" + settings + " vet serve --policy " + policy
}

func (p Plan) runnerStep() string {
	if p.CI == GitLab {
		return "Register this machine, as this user, as a protected shell runner with the tag vet-registry. " +
			"Add a nightly pipeline schedule for main."
	}
	return "Register this machine, as this user, in a runner group vet-registry. " +
		"Let the group run only vet-sign.yml and vet-rescan.yml, at refs/heads/main."
}

func (p Plan) pushStep() string {
	protected := ".vet, .github and vet-policy.yaml"
	if p.CI == GitLab {
		protected = ".vet, .gitlab-ci.yml and vet-policy.yaml"
	}
	push := "Commit the files, and push them as the branch main."
	if !isRepository(p.Folder) {
		push = "Run git init -b main in the folder, commit the files, and push them."
	}
	return push + " Protect main, and require an admin's review of " + protected + "."
}

func (p Plan) developersStep() string {
	if p.Service == "" && p.Publish == "" {
		return "Only this machine can run what is approved. For others, name an OCI repository as publish in " +
			"vet-policy.yaml and as registry in .vet/config.yaml, and give them that file as /etc/vet/config.yaml."
	}
	step := "Give developers .vet/config.yaml, as /etc/vet/config.yaml"
	if p.Service != "" {
		return step + ", and each a token from vet token create USER."
	}
	return step + "."
}
