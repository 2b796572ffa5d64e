// Package credential recognises credentials, knows where they are kept, and shapes stand-ins for them.
package credential

import (
	"regexp"
	"strings"

	"vet.invalid/vet/internal/text/words"
)

// The words by which a name is judged, separated by spaces.
const (
	// A name that ends in one of these is a credential.
	secretWords = "token secret password passwd pass pwd passphrase key apikey credential cred pat auth " +
		"authorization bearer cookie session dsn accesstoken authtoken apitoken pgpassword jwt webhook mnemonic"
	// A name that ends in one of these describes a credential without being one.
	aboutWords = "file path dir url uri host port name type mode method header prefix ttl timeout length size " +
		"limit enabled endpoint region user username id scope"
	// A name with one of these is a setting, such as USE_AUTH or SORT_KEY, unless it ends in a sure word for a secret.
	settingWords = "max min public pub disable enable use skip no allow require sort primary partition cache project"
)

// knownPrefix matches the start of tokens whose issuers mark them.
var knownPrefix = regexp.MustCompile(`^(?:gh[pousr]_|github_pat_|glpat-|xox[abpers]-|xapp-|` +
	`sk-(?:ant-api\d\d-|ant-|proj-|or-v1-)?|[srp]k_(?:live|test)_|[sr]k_|whsec_|AKIA|ASIA|AIza|npm_|pypi-|` +
	`hf_|sbp_|figd_|ntn_|secret_|tvly-|lin_api_|dop_v1_|SG\.|re_|pcsk_|shpat_|sntry[su]_|ATATT|dapi|pplx-|` +
	`gsk_|xai-|fc-|Bearer )`)

// IsName reports whether a variable or flag is named like a credential.
func IsName(name string) bool {
	parts := words.Split(name)
	switch {
	case words.Last(parts, "url") && words.Any(parts, "webhook"):
		return false // its secret part is taken out as from any URL
	case words.Any(parts, settingWords) && !words.Last(parts, "secret password token"):
		return false
	case words.Any(parts, "tokens"):
		return false // those of a language model
	case words.Last(parts, secretWords):
		return true
	case words.Any(parts, "token secret password apikey") && !words.Last(parts, aboutWords):
		return true
	}
	return words.Any(parts, "access") && words.Any(parts, "key")
}

// IsValue reports whether a value looks like a credential, whatever it is called.
func IsValue(value string) bool {
	return isPrefixedToken(value) || isJWT(value) || isPrivateKey(value) || looksRandom(value)
}

func isPrefixedToken(value string) bool {
	const shortestRest = 12
	prefix := PrefixOf(value)
	rest := value[len(prefix):]
	return prefix != "" && len(rest) >= shortestRest && !strings.ContainsAny(rest, " /")
}

var longWord = regexp.MustCompile(`^[A-Za-z0-9+_=-]{32,}$`)

// looksRandom reports whether a value is one long word, either in hex or of digits and letters in both cases.
func looksRandom(value string) bool {
	if !longWord.MatchString(value) {
		return false
	}
	hasBothCases := strings.ToLower(value) != value && strings.ToUpper(value) != value
	return hexDigits.MatchString(value) || hasBothCases && strings.ContainsAny(value, "0123456789")
}

func isPrivateKey(value string) bool { return strings.Contains(value, "PRIVATE KEY-----") }

func isJWT(value string) bool {
	return strings.HasPrefix(value, "eyJ") && strings.Count(value, ".") == 2
}

// Mask shows enough of a secret to find it by, and no more.
func Mask(value string) string {
	return PrefixOf(value) + "********"
}

// PrefixOf returns the issuer's prefix at the start of a token, if it has one.
func PrefixOf(value string) string { return knownPrefix.FindString(value) }
