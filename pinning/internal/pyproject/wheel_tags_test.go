package pyproject

import "testing"

func TestOnlyWheelsForAnotherSystemAreRuledOut(t *testing.T) {
	environment := Environment{Python: "3.12.4", Machine: "x86_64"}
	for wheel, want := range map[string]bool{
		"n-1-py3-none-any.whl":                                    true,
		"n-1-2build-py2.py3-none-any.whl":                         true,
		"n-1-cp312-cp312-manylinux_2_17_x86_64.whl":               true,
		"n-1-cp39-abi3-manylinux2014_x86_64.whl":                  true,
		"n-1-py3-none-macosx_11_0_arm64.musllinux_1_1_x86_64.whl": true,
		"n-1-cp311.cp312-cp311.cp312-linux_x86_64.whl":            true,
		"n-1.whl": true,
		"n-1-cp311-cp311-manylinux_2_17_x86_64.whl":  false,
		"n-1-cp312-cp312-manylinux_2_17_aarch64.whl": false,
		"n-1-cp312-cp312-macosx_10_9_x86_64.whl":     false,
		"n-1-py3-none-win_amd64.whl":                 false,
	} {
		if got := environment.MayInstall(wheel); got != want {
			t.Errorf("%s: got %t", wheel, got)
		}
	}
}
