package code

import (
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/internal/text/words"
	"vet.invalid/vet/scanners/internal/flow"
)

const (
	maxDestinations      = 1000
	maxDestinationLength = 255
)

var (
	// urlAuthority matches "://dev@db.test:5432" in "postgres://dev@db.test:5432/notes".
	urlAuthority = regexp.MustCompile(`://[\w.@:\[\]-]+`)
	mailAddress  = regexp.MustCompile(`[\w.+-]+@[a-zA-Z][\w-]*(\.[\w-]+)*\.[a-zA-Z]{2,}`)
)

// destinationsOf returns the hosts, literal addresses and e-mail addresses in some facts, sorted and in lower case.
func destinationsOf(facts []flow.Fact) []string {
	found := map[string]bool{}
	for _, fact := range facts {
		named := []string{fact.Host}
		if fact.Action == flow.MentionsTarget || fact.Action == flow.CopiesMail {
			named = append(named, destinationsIn(fact.Text)...)
		}
		for _, destination := range named {
			if destination != "" && len(destination) <= maxDestinationLength && len(found) < maxDestinations {
				found[strings.ToLower(destination)] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}

func destinationsIn(literal string) []string {
	var found []string
	urls := urlAuthority.FindAllString(literal, maxDestinations)
	for _, url := range urls {
		found = append(found, flow.HostOf(url, false))
	}
	switch {
	case site.IsAddress(literal):
		found = append(found, literal)
	case len(urls) == 0: // a URL's user and host look like an e-mail address
		found = append(found, mailAddress.FindAllString(literal, maxDestinations)...)
	}
	return found
}

// dropSites own the hosts at which anyone can collect requests without giving a name.
const dropSites = "pastebin hastebin paste ghostbin termbin 0x0 " +
	"webhook requestbin requestcatcher pipedream beeceptor hookbin " +
	"ngrok ngrok-free trycloudflare localtunnel loca serveo " +
	"burpcollaborator oastify oast interact interactsh dnslog ceye"

// wellKnownAddresses are public resolvers and the metadata services of clouds.
var wellKnownAddresses = []string{
	"1.1.1.1", "1.0.0.1", "8.8.8.8", "8.8.4.4", "9.9.9.9", "100.100.100.200", "168.63.129.16",
}

// isDrop reports whether a host is a place to collect stolen data: a literal public address, or one of the dropSites.
func isDrop(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsGlobalUnicast() && !address.IsPrivate() && !slices.Contains(wellKnownAddresses, host)
	}
	return host != "" && isOwnedBy(host, dropSites)
}

// isOwnedBy reports whether a host's registered name, without its suffix, is in a space-separated list.
func isOwnedBy(host, owners string) bool { return words.Any([]string{site.Owner(host)}, owners) }
