package sandbox

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
)

// Browser is the path of the web browser in an image that vet has given one.
const Browser = "/usr/bin/chromium"

// CrashHandler is that browser's program for reporting its own crashes.
const CrashHandler = "/usr/lib/chromium/chrome_crashpad_handler"

// browserPolicyFiles are where Chromium and Google Chrome read the settings of a machine's admin.
var browserPolicyFiles = []string{
	"/etc/chromium/policies/managed/machine.json",
	"/etc/opt/chrome/policies/managed/machine.json",
}

// browserPolicy returns settings by which a browser trusts some authorities, given in PEM, as it does not read the
// system's list. They also turn off what it would send to its makers unasked.
func browserPolicy(authorities string) string {
	certificates := []string{}
	for block, rest := pem.Decode([]byte(authorities)); block != nil; block, rest = pem.Decode(rest) {
		certificates = append(certificates, base64.StdEncoding.EncodeToString(block.Bytes))
	}
	const never = 2
	policy, _ := json.Marshal(map[string]any{ // these types always encode
		"CACertificates":                   certificates,
		"AlternateErrorPagesEnabled":       false,
		"AutofillAddressEnabled":           false,
		"AutofillCreditCardEnabled":        false,
		"BrowserNetworkTimeQueriesEnabled": false,
		"BrowserSignin":                    0,
		"BuiltInDnsClientEnabled":          false,
		"ComponentUpdatesEnabled":          false,
		"DefaultSearchProviderEnabled":     false,
		"DnsOverHttpsMode":                 "off",
		"MetricsReportingEnabled":          false,
		"NetworkPredictionOptions":         never,
		"PasswordManagerEnabled":           false,
		"SafeBrowsingProtectionLevel":      0,
		"SpellcheckEnabled":                false,
		"TranslateEnabled":                 false,
	})
	return string(policy)
}
