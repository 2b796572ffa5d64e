package surface

import "regexp"

const (
	weekday = `(Mon|Tues?|Wed(nes)?|Thu(rs)?|Fri|Sat(ur)?|Sun)(day)?`
	month   = `(Jan(uary)?|Feb(ruary)?|Mar(ch)?|Apr(il)?|May|June?|July?|Aug(ust)?|` +
		`Sep(tember)?|Oct(ober)?|Nov(ember)?|Dec(ember)?)`

	isoDate     = `20\d\d-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?Z?)?`            // 2026-03-01T10:15Z
	slashedDate = `\d\d?/\d\d?/20\d\d`                                            // 3/1/2026
	writtenDate = `(` + weekday + `,? )?(\d\d? )?` + month + ` (\d\d?,? )?20\d\d` // Sunday, March 1, 2026
)

var date = regexp.MustCompile(`\b(` + isoDate + `|` + slashedDate + `|` + writtenDate + `)\b`)

// DiffersInDatesAlone reports whether two texts are the same but for dates,
// which some servers write into their descriptions.
func DiffersInDatesAlone(a, b string) bool {
	return date.ReplaceAllString(a, "\x00") == date.ReplaceAllString(b, "\x00")
}
