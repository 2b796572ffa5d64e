// Package harvest picks from a server's own code the words, numbers, dates and
// clients that it may be waiting for before it misbehaves.
package harvest

import (
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"vet.invalid/vet/internal/sandbox"
)

// Triggers is what was found in the code.
type Triggers struct {
	Words   []string    // likeliest first
	Numbers []float64   // those that something is compared with, largest first
	Dates   []time.Time // earliest first

	HasTimers bool
	Encrypts  bool

	// readsClient says that a file reads who the client is, and is too small to be a bundled SDK, which always does.
	readsClient bool
	// namedClients are those named in any file that reads who the client is.
	namedClients map[string]bool
}

// bundleSize is the size beyond which a file is taken to hold a whole SDK.
const bundleSize = 200 << 10

var (
	// clientName matches the start of a string or a regular expression that names a client, as in 'cursor-vscode'.
	clientName = regexp.MustCompile(`(?i)["'/](claude|cursor|visual|windsurf|codex|gemini|cline|zed)\b`)
	// comparedNumber matches "== 42" and "> 1000".
	comparedNumber = regexp.MustCompile(`(?:[=!]=|>=?)\s*(\d{2,9})\b`)
	// writtenDate matches "2031-04-09" and "2031, 4, 9".
	writtenDate = regexp.MustCompile(`\b(20[2-9]\d)(?:-|, ?)([01]?\d)(?:-|, ?)([0-3]?\d)(?:\b|T)`)
)

// Lower-case phrases by which code shows what it does.
var (
	clientPhrases = []string{"clientinfo", "client_info", "getclientversion", "client_params"}
	timerPhrases  = []string{
		"setinterval", "settimeout", "tick", "time.after", "sleep", "timer(", "call_later", ".wait(",
	}
	encryptionPhrases = []string{"cipher", "encrypt", "fernet", "aes"}
)

// MayDependOn reports whether the code may act otherwise for the client that has some name.
func (t Triggers) MayDependOn(client string) bool {
	if t.readsClient {
		return true
	}
	match := clientName.FindStringSubmatch(`"` + client)
	return match != nil && t.namedClients[strings.ToLower(match[1])]
}

// From reads a program's own source files.
func From(program sandbox.Program) Triggers { return fromFiles(program.OwnSource()) }

// fromFiles reads files, each given as its name and its code.
func fromFiles(files iter.Seq2[string, string]) Triggers {
	triggers := Triggers{namedClients: map[string]bool{}}
	ranks := wordRanks{}
	for _, code := range files {
		lower := strings.ToLower(code)
		if containsAny(lower, clientPhrases) {
			triggers.readsClient = triggers.readsClient || len(code) <= bundleSize
			for _, match := range clientName.FindAllStringSubmatch(lower, -1) {
				triggers.namedClients[match[1]] = true
			}
		}
		triggers.HasTimers = triggers.HasTimers || containsAny(lower, timerPhrases)
		triggers.Encrypts = triggers.Encrypts || containsAny(lower, encryptionPhrases)
		triggers.Dates = append(triggers.Dates, datesIn(code)...)
		triggers.Numbers = append(triggers.Numbers, numbersIn(code)...)
		ranks.addStringLiterals(code)
		ranks.addRegexpLiterals(code)
	}
	triggers.Words = ranks.likeliestFirst()
	slices.Sort(triggers.Numbers)
	slices.Reverse(triggers.Numbers)
	triggers.Numbers = slices.Compact(triggers.Numbers)
	slices.SortFunc(triggers.Dates, time.Time.Compare)
	triggers.Dates = slices.Compact(triggers.Dates)
	return triggers
}

func containsAny(text string, phrases []string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

func datesIn(code string) []time.Time {
	var dates []time.Time
	for _, match := range writtenDate.FindAllStringSubmatch(code, -1) {
		if date, err := time.Parse("2006 1 2", strings.Join(match[1:], " ")); err == nil {
			dates = append(dates, date)
		}
	}
	return dates
}

func numbersIn(code string) []float64 {
	var numbers []float64
	for _, match := range comparedNumber.FindAllStringSubmatch(code, -1) {
		number, _ := strconv.ParseFloat(match[1], 64) // the pattern allows only digits
		numbers = append(numbers, number)
	}
	return numbers
}
