package trial

import (
	"net"
	"slices"
	"strings"

	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/reports"
)

// Narrow returns some rights without those that, on a worker, would mean its own files or its own network.
// It also returns what it left out. An address inside the company stays if the operator has listed it in fetchHosts.
func Narrow(rights reports.Permissions, fetchHosts []string) (narrowed reports.Permissions, leftOut []string) {
	listed := confine.Bounds{Hosts: fetchHosts}.Named()
	narrowed = rights
	narrowed.Read = nil
	narrowed.Write = slices.DeleteFunc(slices.Clone(rights.Write), func(path string) bool {
		return !strings.HasPrefix(path, "~/") // that is the server's private home
	})
	narrowed.Network = slices.DeleteFunc(slices.Clone(rights.Network), func(destination string) bool {
		return site.IsInternal(hostOf(destination)) && !listed.AllowsPort(destination)
	})
	narrowed.Private = slices.DeleteFunc(slices.Clone(rights.Private), func(host string) bool {
		return !isListedOnEveryPort(host, rights.Network, listed)
	})
	kept := policy.FormatRights(narrowed)
	leftOut = slices.DeleteFunc(policy.FormatRights(rights), func(right string) bool {
		return slices.Contains(kept, right)
	})
	return narrowed, leftOut
}

// isListedOnEveryPort reports whether the operator has listed one host for each port on which it may be reached.
func isListedOnEveryPort(host string, network []string, listed confine.Bounds) bool {
	if strings.Contains(host, "*") {
		return false
	}
	for _, destination := range network {
		pattern, port, _ := net.SplitHostPort(destination)
		mayCover := strings.EqualFold(pattern, host) || strings.Contains(pattern, "*")
		if mayCover && !listed.AllowsPort(host+":"+port) {
			return false
		}
	}
	return true
}

// hostOf returns "" for what is not HOST:PORT, and that counts as internal.
func hostOf(destination string) string {
	host, _, _ := net.SplitHostPort(destination)
	return host
}
