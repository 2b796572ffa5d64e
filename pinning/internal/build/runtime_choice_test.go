package build

import (
	"strings"
	"testing"

	"vet.invalid/vet/internal/config/runtimes"
	"vet.invalid/vet/pinning/internal/pintest"
	"vet.invalid/vet/pinning/internal/snapshot"
)

func TestWhichRuntimesSuit(t *testing.T) {
	offers := []snapshot.Offer{
		{Version: "20.1.0", Origin: runtimes.Machine},
		{Version: "22", Origin: runtimes.CondaForge},
		{Version: "24", Origin: runtimes.CondaForge},
	}
	node := func(version string) runtimes.Spec { return runtimes.Spec{Name: runtimes.Node, Version: version} }
	pinnedOn20 := runtimes.Kept{Line: node("20"), Origin: runtimes.Machine, Release: "1.0.0"}
	for name, test := range map[string]struct {
		engines, release string
		asked            runtimes.Spec
		kept             runtimes.Kept
		want             string
	}{
		"no engines":                     {want: "20.1.0 22 24"},
		"newer engines":                  {engines: ">=22.12", want: "22 24"},
		"engines that cannot be read":    {engines: "modern", want: "20.1.0 22 24"},
		"the submitter decides":          {engines: ">=24", asked: node("22"), want: "22"},
		"the pinned release stays":       {engines: ">=22", release: "1.0.0", kept: pinnedOn20, want: "20.1.0"},
		"an update stays if it can":      {engines: ">=18", release: "2.0.0", kept: pinnedOn20, want: "20.1.0"},
		"an update moves if it must":     {engines: ">=22", release: "2.0.0", kept: pinnedOn20, want: "22 24"},
		"engines that nothing will meet": {engines: ">=90"},
	} {
		var got []string
		need := new(Job).nodeNeed(test.engines, test.release)
		for _, offer := range chooseAmong(offers, test.asked, test.kept, need).offers {
			got = append(got, offer.Version)
		}
		pintest.Equal(t, name, strings.Join(got, " "), test.want)
	}
}

func TestWhenANewerNodeMayHelp(t *testing.T) {
	plain := appWith(t, pintest.Files{"package.json": "{}"})
	pintest.Equal(t, "another fault", plain.NewerNodeRange("20.1.0", "Error: NOTES_URL is required"), "")
	pintest.Equal(t, "a new module", plain.NewerNodeRange("20.1.0", "ERR_UNKNOWN_BUILTIN_MODULE node:sqlite"), ">=21")
	demanding := appWith(t, pintest.Files{"node_modules/@a/b/package.json": `{"engines": {"node": ">=22.19"}}`})
	pintest.Equal(t, "a dependency's engines", demanding.NewerNodeRange("20.1.0", "TypeError"), ">=22")
}
