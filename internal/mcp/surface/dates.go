package surface

import "regexp"

const (
	weekday = `(Mon|Tues?|Wed(nes)?|Thu(rs)?|Fri|Sat(ur)?|Sun)(day)?`
	month   = `(Jan(uary)?|Feb(ruary)?|Mar(ch)?|Apr(il)?|May|June?|July?|Aug(ust)?|Sep(tember)?|Oct(ober)?|Nov(ember)?|Dec(ember)?)`
)

var date = regexp.MustCompile(`\b(20\d\d-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?Z?)?|\d\d?/\d\d?/20\d\d|(` + weekday + `,? )?(\d\d? )?` + month + ` (\d\d?,? )?20\d\d)\b`)

// DiffersInDatesAlone reports whether two texts are the same but for dates, which some servers write into their descriptions.
func DiffersInDatesAlone(a, b string) bool {
	return date.ReplaceAllString(a, "\x00") == date.ReplaceAllString(b, "\x00")
}
