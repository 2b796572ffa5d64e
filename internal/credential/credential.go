// Package credential recognises credentials and makes stand-ins for them.
package credential

import (
	"regexp"
	"strings"

	"vet.invalid/vet/internal/text/words"
)

const (
	secretWords = "token secret password passwd pass pwd passphrase key apikey credential cred pat auth authorization bearer cookie session dsn " +
		"accesstoken authtoken apitoken pgpassword jwt webhook mnemonic"
	// A name that ends in one of these describes a credential without being one.
	aboutWords = "file path dir url uri host port name type mode method header prefix ttl timeout length size limit enabled endpoint region user username id scope"
)

// knownPrefix matches the start of tokens whose issuers mark them.
var knownPrefix = regexp.MustCompile(`^(?:gh[pousr]_|github_pat_|glpat-|xox[abpers]-|xapp-|sk-(?:ant-api\d\d-|ant-|proj-|or-v1-)?|[srp]k_(?:live|test)_|[sr]k_|whsec_|AKIA|ASIA|AIza|npm_|pypi-|` +
	`hf_|sbp_|figd_|ntn_|secret_|tvly-|lin_api_|dop_v1_|SG\.|re_|pcsk_|shpat_|sntry[su]_|ATATT|dapi|pplx-|gsk_|xai-|fc-|Bearer )`)

// IsName reports whether a variable or flag is named like a credential.
func IsName(name string) bool {
	parts := words.Split(name)
	if words.Last(parts, "url") && words.Any(parts, "webhook") {
		return false // its secret part is taken out as from any URL
	}
	if words.Any(parts, "max min public pub disable enable use skip no allow require sort primary partition cache project") && !words.Last(parts, "secret password token") ||
		words.Any(parts, "tokens") {
		return false
	}
	return words.Last(parts, secretWords) || words.Any(parts, "token secret password apikey") && !words.Last(parts, aboutWords) ||
		words.Any(parts, "access") && words.Any(parts, "key")
}

var randomLooking = regexp.MustCompile(`^[A-Za-z0-9+_=-]{32,}$`)

// IsValue reports whether a value looks like a credential, whatever it is called.
func IsValue(value string) bool {
	if prefix := knownPrefix.FindString(value); prefix != "" && len(value) >= len(prefix)+12 && !strings.ContainsAny(value[len(prefix):], " /") {
		return true
	}
	mixed := strings.ContainsAny(value, "0123456789") && strings.ToLower(value) != value && strings.ToUpper(value) != value
	return isJWT(value) || strings.Contains(value, "PRIVATE KEY-----") || randomLooking.MatchString(value) && (mixed || isHex.MatchString(value))
}

func isJWT(value string) bool {
	return strings.HasPrefix(value, "eyJ") && strings.Count(value, ".") == 2
}

// Mask shows enough of a secret to find it by, and no more.
func Mask(value string) string {
	return PrefixOf(value) + "********"
}

// PrefixOf returns the issuer's mark at the start of a token, if it has one.
func PrefixOf(value string) string { return knownPrefix.FindString(value) }
