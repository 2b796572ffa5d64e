package flow

import (
	"slices"
	"strconv"
	"strings"
)

// stringLiteral returns the value of a string, and records it if it may name a host or an address.
func (a *analysis) stringLiteral(text string) *value {
	const shortestOfInterest, bytesPerStep = 7, 64
	v := &value{text: head(text, maxText)}
	if len(text) < shortestOfInterest {
		return v
	}
	a.steps -= len(text) / bytesPerStep
	switch {
	case isOpaque(text):
		v.taint = shipped
	case isSandboxSign(text):
		v.taint = Sandbox
	}
	if mayNameTarget(text) {
		a.record(MentionsTarget, unknown(), Fact{Text: text})
	}
	return v
}

// isOpaque reports whether a literal looks like base64 or hex.
func isOpaque(text string) bool {
	const shortest, enough = 40, 200
	if len(text) < shortest {
		return false
	}
	hasPunctuation := strings.ContainsAny(head(text, enough), " .:,(){}<>\"'")
	return !hasPunctuation && strings.ContainsAny(text[:shortest], "0123456789")
}

func isSandboxSign(text string) bool {
	const tooLong = 200
	if len(text) >= tooLong {
		return false
	}
	return slices.ContainsFunc(sandboxSigns, func(sign string) bool { return strings.Contains(text, sign) })
}

// mayNameTarget reports whether a literal holds a URL, or looks like an e-mail address or an IPv4 address.
func mayNameTarget(text string) bool {
	const tooLongForAnAddress = 100
	if strings.Contains(text, "://") {
		return true
	}
	if len(text) >= tooLongForAnAddress {
		return false
	}
	dots := strings.Count(text, ".")
	return dots == 3 || dots > 0 && strings.Contains(text, "@")
}

func numberLiteral(text string) *value {
	v := &value{text: text}
	if isTimestamp(text) {
		v.taint = date
	}
	return v
}

// isTimestamp reports whether a number is a time between about 2020 and 2040, in seconds or in milliseconds.
func isTimestamp(text string) bool {
	if len(text) < 10 && !strings.Contains(text, "e") {
		return false
	}
	n, _ := strconv.ParseFloat(text, 64)
	inSeconds := n > 1.58e9 && n < 2.14e9 // this stops short of the limit of an int32, which is no date
	inMilliseconds := n > 1.58e12 && n < 2.2e12
	return inSeconds || inMilliseconds
}
