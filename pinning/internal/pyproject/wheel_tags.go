package pyproject

import "strings"

// MayInstall reports whether a wheel may suit Linux on the environment's machine and Python. It goes by the tags that
// end the file's name, as in notes-1.0-cp312-abi3-manylinux_2_17_x86_64.whl, and says yes whenever it is in doubt.
func (e Environment) MayInstall(wheel string) bool {
	const leastParts = 5 // a name, a version and three tags
	parts := strings.Split(strings.TrimSuffix(wheel, ".whl"), "-")
	if len(parts) < leastParts {
		return true
	}
	abis := parts[len(parts)-2]
	platforms := parts[len(parts)-1]
	return e.hasPlatformIn(platforms) && e.hasABIIn(abis)
}

func (e Environment) hasPlatformIn(platforms string) bool {
	for platform := range strings.SplitSeq(platforms, ".") {
		isThisLinux := strings.Contains(platform, "linux") && strings.HasSuffix(platform, "_"+e.Machine)
		if isThisLinux || platform == "any" {
			return true
		}
	}
	return false
}

// hasABIIn rules out only the ABIs of CPython's other versions.
func (e Environment) hasABIIn(abis string) bool {
	major, rest, _ := strings.Cut(e.Python, ".")
	minor, _, _ := strings.Cut(rest, ".")
	for abi := range strings.SplitSeq(abis, ".") {
		if !strings.HasPrefix(abi, "cp") || strings.HasPrefix(abi, "cp"+major+minor) {
			return true
		}
	}
	return false
}
