package build

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/dockerfile"
	"vet.invalid/vet/pinning/internal/fetch"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/pinning/internal/snapshot"
	"vet.invalid/vet/pinning/internal/tree"
)

const (
	// BuildItYourself is the way on for any Dockerfile that vet cannot build.
	BuildItYourself = "next: build it yourself, and submit the image as oci:REF"

	dockerfileTask = "build the Dockerfile"
	rewrittenName  = ".vet.Dockerfile"
)

// proxyArguments lead package managers to the package proxy. As arguments of the build, they stay out of the image.
// Any other host is asked for at the proxy too, and so is on record.
var proxyArguments = []string{
	"npm_config_registry=" + relayURL,
	"npm_config_replace_registry_host=always",
	"npm_config_audit=false",
	"npm_config_update_notifier=false",
	"PIP_INDEX_URL=" + relayURL + "/simple/",
	"UV_DEFAULT_INDEX=" + relayURL + "/simple/",
	"GOPROXY=" + relayURL + proxy.GoPath,
	"http_proxy=" + relayURL,
	"https_proxy=" + relayURL,
	"no_proxy=127.0.0.1",
}

// BuiltImage is what a Dockerfile gave.
type BuiltImage struct {
	Archive string // as docker save writes it
	Lock    string // the images and packages that went into it, each with its hash
}

// Dockerfile builds a Dockerfile of the server's folder. Unlike any other step, this has the package proxy while it
// runs submitted code, since one RUN may both fetch and run.
func (j *Job) Dockerfile(ctx context.Context, builder sandbox.ImageBuilder, file string) (BuiltImage, error) {
	scratch, err := j.Work.Sub("dockerfile")
	if err != nil {
		return BuiltImage{}, err
	}
	job := sandbox.ImageBuild{
		Context:    filepath.Join(scratch, "context.tar"),
		Dockerfile: rewrittenName,
		Label:      "vet.build=" + rand.Text(),
		Limits:     j.Limits,
		Archive:    filepath.Join(scratch, "image.tar"),
	}
	var inputs []string
	rewriter := dockerfile.Rewriter{
		Preamble: preamble(job.Label),
		ImageID: func(reference string) (string, error) {
			id, err := builder.BaseImage(ctx, reference, func() (v1.Image, error) { return j.pull(ctx, reference) })
			inputs = append(inputs, "image "+id)
			return id, err
		},
	}
	if err := j.writeContext(rewriter, file, job.Context); err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return BuiltImage{}, fmt.Errorf("vet cannot build %s: %s\n  %s", file, cause, BuildItYourself)
	}
	decisions, err := j.buildImage(ctx, builder, job)
	if err != nil {
		return BuiltImage{}, err
	}
	inputs = append(inputs, packagesIn(decisions)...)
	slices.Sort(inputs)
	return BuiltImage{Archive: job.Archive, Lock: strings.Join(slices.Compact(inputs), "\n")}, nil
}

// preamble returns the instructions with which each stage starts.
func preamble(label string) []string {
	lines := []string{"LABEL " + label}
	for _, argument := range proxyArguments {
		lines = append(lines, "ARG "+argument)
	}
	return lines
}

func (j *Job) pull(ctx context.Context, text string) (v1.Image, error) {
	reference, err := name.ParseReference(text)
	if err != nil {
		return nil, err
	}
	scratch, err := j.Work.Sub("image")
	if err != nil {
		return nil, err
	}
	j.Progress("fetching the image " + reference.Name())
	return fetch.RemoteImage(ctx, reference, scratch)
}

// writeContext archives the server's folder, with a rewritten Dockerfile beside the original.
func (j *Job) writeContext(rewriter dockerfile.Rewriter, file, archive string) error {
	member, err := j.App.sub(j.Member)
	if err != nil {
		return err
	}
	defer member.Close()
	text, err := textfile.ReadIn(member.Root, file)
	if err != nil {
		return err
	}
	if err := dockerfile.RemoveIgnored(member.Root); err != nil {
		return err
	}
	if err := dockerfile.CheckRegistries(string(text), member.Root); err != nil {
		return err
	}
	rewritten, err := rewriter.Rewrite(string(text))
	if err != nil {
		return err
	}
	if err := member.WriteFile(rewrittenName, []byte(rewritten), 0o644); err != nil {
		return err
	}
	// The daemon leaves these two out of what a COPY can see.
	if err := member.WriteFile(".dockerignore", []byte(rewrittenName+"\n.dockerignore\n"), 0o644); err != nil {
		return err
	}
	out, err := os.Create(archive)
	if err != nil {
		return err
	}
	return errors.Join(tree.WriteTar(out, filepath.Join(j.App.Name(), j.Member), ""), out.Close())
}

// buildImage runs a build whose only way out is the package proxy, and returns what it asked for there.
func (j *Job) buildImage(
	ctx context.Context, builder sandbox.ImageBuilder, job sandbox.ImageBuild,
) ([]proxy.Decision, error) {
	registry, err := proxy.NewMixed(snapshot.GoProxy(ctx), j.OwnSources.Names)
	if err != nil {
		return nil, err
	}
	packageProxy, err := proxy.Start(j.Work.Path, registry)
	if err != nil {
		return nil, err
	}
	j.Progress(dockerfileTask)
	job.Relay = packageProxy.Socket
	result, err := builder.BuildImage(ctx, job)
	decisions := packageProxy.Close()
	j.Decisions = append(j.Decisions, decisions...)
	if err != nil {
		return nil, fmt.Errorf("could not %s: %w", dockerfileTask, err)
	}
	if !result.Succeeded() {
		failure := &stepError{task: dockerfileTask, result: result, decisions: decisions}
		return nil, fmt.Errorf("%w; or %s", failure, strings.TrimPrefix(BuildItYourself, "next: "))
	}
	return decisions, nil
}

// packageFile matches a request for a package itself. What lists a package's versions changes from day to day.
var packageFile = regexp.MustCompile(`\.(tgz|whl|zip)$`)

func packagesIn(decisions []proxy.Decision) []string {
	var packages []string
	for _, decision := range decisions {
		if decision.Digest != "" && packageFile.MatchString(decision.Request) {
			packages = append(packages, "package "+decision.Digest)
		}
	}
	return packages
}
