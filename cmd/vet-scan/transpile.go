package main

import (
	"errors"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

// commonJSNames lets a file written for either module system run as an ES module.
const commonJSNames = `import { createRequire as $createRequire } from "node:module";
globalThis.require ??= $createRequire(import.meta.url);
globalThis.__filename ??= import.meta.filename;
globalThis.__dirname ??= import.meta.dirname;`

// transpile bundles a TypeScript entry with its own modules. Packages stay where they are.
func transpile(entry, output string) error {
	result := api.Build(api.BuildOptions{
		EntryPoints: []string{entry},
		Outfile:     output,
		Write:       true,
		Bundle:      true,
		Packages:    api.PackagesExternal,
		Platform:    api.PlatformNode,
		Format:      api.FormatESModule,
		Target:      api.ES2022,
		Banner:      map[string]string{"js": commonJSNames},
	})
	if len(result.Errors) > 0 {
		firstError := api.FormatMessages(result.Errors[:1], api.FormatMessagesOptions{Kind: api.ErrorMessage})
		return errors.New(strings.Join(firstError, ""))
	}
	return nil
}
