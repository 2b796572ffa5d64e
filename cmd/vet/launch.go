package main

import (
	"github.com/spf13/cobra"

	"vet.invalid/vet/pipeline"
)

const targetHelp = `TARGET is a folder, npm:PKG[@VERSION], pypi:PKG[@VERSION], go:MODULE[@VERSION],
git+URL[#REF[:FOLDER]], oci:REF, an .mcpb file, a server.json, a Dockerfile,
or a remote server's URL.`

// launchFlags holds the flags and arguments of the commands that start a server in order to vet it.
type launchFlags struct {
	targets []string
	request pipeline.Request // for any of the targets
}

func (f *launchFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.request.Env, "env", nil,
		"a variable that the server needs, as `NAME=VALUE`; a credential gets a stand-in and needs no value")
	flags.StringArrayVar(&f.request.Headers, "header", nil,
		"a header for a remote server, as `'Name: ${VARIABLE}'`; the variable's real value is sent")
	flags.StringVar(&f.request.Sandbox, "sandbox", "",
		"the `kind` of sandbox: auto, native, docker, gvisor, microvm or wasm (default: the policy's, or auto)")
	flags.StringVar(&f.request.Runtime, "runtime", "",
		"the `interpreter`, such as node@22 or python@3.13 (default: one that its engines or requires-python allows)")
	flags.Uint64Var(&f.request.Seed, "seed", 0, "repeat the run that had this seed (default: a new one)")
}

// parseArgs takes "TARGET... -- SERVER_ARGS..." apart, and picks a seed if none was given.
func (f *launchFlags) parseArgs(cmd *cobra.Command, args []string) error {
	f.targets = args
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		f.targets = args[:dash]
		f.request.Args = args[dash:]
	}
	if !cmd.Flags().Changed("seed") {
		f.request.Seed = pipeline.NewSeed()
	}
	return atLeastOne(cmd, f.targets)
}

func (f *launchFlags) requestFor(target string) pipeline.Request {
	request := f.request
	request.Target = target
	return request
}
