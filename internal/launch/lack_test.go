package launch

import (
	"reflect"
	"testing"
)

func TestLackIn(t *testing.T) {
	const notLoaded = ": cannot open shared object file: No such file or directory\n"
	for text, want := range map[string]Lack{
		"Error: Could not locate the bindings file. Tried:":            {Part: true},
		"Error: Cannot find module './build/Release/addon.node'":       {Part: true},
		"spawn /app/node_modules/tool/bin/tool ENOENT":                 {Part: true},
		"ENOENT: no such file or directory, open '/workspace/a.txt'":   {},
		"no such table: notes":                                         {},
		"libz.so.1" + notLoaded + "libz.so.1" + notLoaded:              {Libraries: []string{"libz.so.1"}},
		"ImportError: libpq.so.5" + notLoaded + "libGL.so" + notLoaded: {Libraries: []string{"libGL.so", "libpq.so.5"}},
	} {
		if got := LackIn(text); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, want %+v", text, got, want)
		}
	}
}
