package redact

import (
	"regexp"
	"strings"
)

var (
	americanID  = regexp.MustCompile(`^[0-8]\d\d-\d\d-\d{4}$`)
	brazilianID = regexp.MustCompile(`^\d{3}\.\d{3}\.\d{3}-\d\d$`)
	// chineseID matches a region, a date of birth, a serial number and a check digit.
	chineseID = regexp.MustCompile(`^[1-8]\d{5}(19|20)\d\d[01]\d[0-3]\d\d{3}[\dX]$`)
	// britishID matches "AB 12 34 56 C", with or without its spaces.
	britishID = regexp.MustCompile(`^[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z]( \d\d \d\d \d\d |\d{6})[A-D]\b`)
)

const shortestID = len("AB123456C")

// findNationalIDs finds the ids of four countries. A regular expression is slow,
// so each is tried only once a length or a few bytes are right.
func findNationalIDs(text string) []Match {
	const what = "a national id"
	matches := findNumbers(text, what, func(number Match) bool {
		return isAmericanID(number.in(text)) || isBrazilianID(number.in(text))
	})
	// The others may hold letters, so they are looked for at the start of each word.
	for i := 0; i+shortestID <= len(text); i++ {
		if text[i] < '1' || text[i] > 'Z' || wordByteAt(text, i-1) {
			continue
		}
		if length := max(chineseIDLength(text[i:]), britishIDLength(text[i:])); length > 0 {
			matches = append(matches, Match{Start: i, End: i + length, What: what})
		}
	}
	return matches
}

func isAmericanID(number string) bool {
	if len(number) != 11 || !americanID.MatchString(number) {
		return false
	}
	area, rest, _ := strings.Cut(number, "-")
	group, serial, _ := strings.Cut(rest, "-")
	isNeverIssued := area == "000" || area == "666" || group == "00" || serial == "0000"
	return !isNeverIssued
}

func isBrazilianID(number string) bool { return len(number) == 14 && brazilianID.MatchString(number) }

// chineseIDLength returns the length of the Chinese id with which text starts, or 0.
func chineseIDLength(text string) int {
	const length = 18
	if len(text) < length || !isDigit(text[length-2]) || wordByteAt(text, length) {
		return 0
	}
	if id := text[:length]; !chineseID.MatchString(id) || !passesMod11(id) {
		return 0
	}
	return length
}

// britishIDLength returns the length of the British id with which text starts, or 0. text is shortestID or longer.
func britishIDLength(text string) int {
	if text[0] < 'A' || !isDigit(text[3]) || !isDigit(text[4]) {
		return 0
	}
	const longest = len("AB 12 34 56 C") + 1 // with the byte that must end its word
	return len(britishID.FindString(text[:min(len(text), longest)]))
}

// passesMod11 is ISO 7064's check, in which X stands for ten.
func passesMod11(number string) bool {
	sum := 0
	for _, digit := range number {
		value := 10
		if digit != 'X' {
			value = int(digit - '0')
		}
		sum = (sum*2 + value) % 11
	}
	return sum == 1
}
