// Package dockerfile turns a submitted Dockerfile into one that a daemon can safely be given: it
// names images only by id, has the daemon fetch nothing, and finds packages at vet's proxy.
package dockerfile

import (
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/parser"
	"github.com/moby/buildkit/frontend/dockerfile/shell"

	"vet.invalid/vet/internal/text/safetext"
)

// maxImages bounds the images that one Dockerfile can have fetched.
const maxImages = 10

// Rewriter says what goes into a Dockerfile.
type Rewriter struct {
	// ImageID returns the id of the image that a reference names.
	ImageID func(reference string) (string, error)
	// Preamble holds the instructions with which every stage starts.
	Preamble []string
}

// rewriting is the state of one Rewrite.
type rewriting struct {
	Rewriter
	arguments []string // as NAME=VALUE: those that stand before the first stage, and so hold in a FROM
	stages    []string // their names, in lower case
	imageIDs  map[string]string
}

// Rewrite returns a Dockerfile with one instruction to a line, or says why it cannot be built.
func (r Rewriter) Rewrite(text string) (string, error) {
	parsed, err := parser.Parse(strings.NewReader(text))
	if err != nil {
		return "", err
	}
	if parsed.EscapeToken != '\\' {
		return "", errors.New("it changes the escape character")
	}
	w := &rewriting{Rewriter: r, arguments: platformArguments(), imageIDs: map[string]string{}}
	var lines []string
	for _, node := range parsed.AST.Children {
		rewritten, err := w.instruction(node)
		if err != nil {
			return "", fmt.Errorf("line %d: %w", node.StartLine, err)
		}
		lines = append(lines, rewritten...)
	}
	if len(w.stages) == 0 {
		return "", errors.New("it has no FROM")
	}
	return strings.Join(lines, "\n") + "\n", nil
}

// platformArguments returns the arguments that BuildKit defines unasked.
func platformArguments() []string {
	var arguments []string
	for _, side := range []string{"BUILD", "TARGET"} {
		arguments = append(arguments,
			side+"OS=linux", side+"ARCH="+runtime.GOARCH, side+"PLATFORM=linux/"+runtime.GOARCH)
	}
	return arguments
}

// instruction returns the lines that take an instruction's place.
func (w *rewriting) instruction(node *parser.Node) ([]string, error) {
	if len(node.Heredocs) > 0 {
		return nil, errors.New("a here-document needs BuildKit")
	}
	if strings.HasSuffix(strings.TrimSpace(node.Original), `\`) {
		return nil, errors.New("it ends in a backslash") // an older daemon would join the next line to it
	}
	switch strings.ToUpper(node.Value) {
	case "FROM":
		return w.from(node)
	case "ARG":
		return []string{node.Original}, w.noteArguments(node)
	case "ONBUILD":
		return nil, errors.New("ONBUILD is not taken")
	case "ADD":
		mayBeURL := func(word string) bool { return strings.ContainsAny(word, ":$") }
		if slices.ContainsFunc(wordsOf(node), mayBeURL) {
			return nil, errors.New("ADD may name only files of the folder, with no URL or variable")
		}
	}
	line, err := w.withClassicFlags(node)
	return []string{line}, err
}

func wordsOf(node *parser.Node) []string {
	var words []string
	for word := node.Next; word != nil; word = word.Next {
		words = append(words, word.Value)
	}
	return words
}

// noteArguments keeps the values of an ARG that stands before the first stage.
func (w *rewriting) noteArguments(node *parser.Node) error {
	if len(w.stages) > 0 {
		return nil
	}
	for _, word := range wordsOf(node) {
		assignment, err := w.expand(word)
		if err != nil {
			return err
		}
		if strings.Contains(assignment, "=") {
			w.arguments = append(w.arguments, assignment)
		}
	}
	return nil
}

// maxWord bounds a word with its arguments put in, since each can double the one before.
const maxWord = 1000

func (w *rewriting) expand(word string) (string, error) {
	if len(word) > maxWord {
		return "", fmt.Errorf("a word is longer than %d bytes", maxWord)
	}
	expanded, _, err := shell.NewLex('\\').ProcessWord(word, shell.EnvsFromSlice(w.arguments))
	if err == nil && len(expanded) > maxWord {
		return "", fmt.Errorf("a word is longer than %d bytes", maxWord)
	}
	return expanded, err
}

var stageName = regexp.MustCompile(`^[a-z][a-z0-9_.-]*$`)

// from starts a stage. A --platform is dropped, since the image is to run on this machine.
func (w *rewriting) from(node *parser.Node) ([]string, error) {
	words := wordsOf(node)
	name := ""
	if len(words) == 3 && strings.EqualFold(words[1], "AS") {
		name = strings.ToLower(words[2])
	}
	if len(words) != 1 && !stageName.MatchString(name) {
		return nil, errors.New("FROM takes an image, and perhaps AS and a name")
	}
	reference, err := w.expand(words[0])
	if err != nil {
		return nil, err
	}
	source, err := w.source(reference)
	if err != nil {
		return nil, err
	}
	w.stages = append(w.stages, name)
	line := "FROM " + source
	if name != "" {
		line += " AS " + name
	}
	return append([]string{line}, w.Preamble...), nil
}

// source returns what names an earlier stage, or an image, in such a way that the daemon pulls nothing.
func (w *rewriting) source(reference string) (string, error) {
	name := strings.ToLower(reference)
	if reference == "scratch" || name != "" && slices.Contains(w.stages, name) {
		return name, nil
	}
	if id, isKnown := w.imageIDs[reference]; isKnown {
		return id, nil
	}
	if len(w.imageIDs) == maxImages {
		return "", fmt.Errorf("it uses more than %d images", maxImages)
	}
	id, err := w.ImageID(reference)
	if err != nil {
		return "", fmt.Errorf("the image %s: %w", safetext.Line(reference), err)
	}
	w.imageIDs[reference] = id
	return id, nil
}

var (
	// leadingFlags matches an instruction's name, and then its flags.
	leadingFlags = regexp.MustCompile(`^\s*(\w+)((?:\s+--[^\s"'\\]+)*)\s+([^-\s].*)$`)
	// cacheFlag matches the flags that only make BuildKit faster.
	cacheFlag = regexp.MustCompile(`^--link(=\w+)?$|^--mount=(.*,)?type=cache(,|$)`)
	// classicFlag matches the other flags that the classic builder knows.
	classicFlag = regexp.MustCompile(`^--(chown|interval|timeout|start-period|start-interval|retries)=`)
)

// withClassicFlags returns an instruction with only flags that the classic builder knows.
func (w *rewriting) withClassicFlags(node *parser.Node) (string, error) {
	if len(node.Flags) == 0 {
		return node.Original, nil
	}
	parts := leadingFlags.FindStringSubmatch(node.Original)
	if parts == nil {
		return "", errors.New("its flags are not plain words")
	}
	words := []string{parts[1]}
	for _, flag := range strings.Fields(parts[2]) {
		from, isFrom := strings.CutPrefix(flag, "--from=")
		_, notNumber := strconv.Atoi(from)
		switch {
		case cacheFlag.MatchString(flag):
		case classicFlag.MatchString(flag), isFrom && notNumber == nil:
			words = append(words, flag)
		case isFrom:
			source, err := w.source(from)
			if err != nil {
				return "", err
			}
			words = append(words, "--from="+source)
		default:
			return "", fmt.Errorf("%s needs BuildKit", safetext.Line(safetext.Clip(flag, 60)))
		}
	}
	return strings.Join(append(words, parts[3]), " "), nil
}
