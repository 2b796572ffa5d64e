package autorun

import (
	"path"
	"slices"
	"strings"
)

// Change is what is about to happen at a path.
type Change int

// The kinds of Change.
const (
	Edit       Change = iota // a file is made, changed, moved or deleted
	MakeFolder               // an empty folder is made
	Graft                    // a link is made, or a folder is moved, and with it all that it leads to
)

// Guard says which changes a server may not make in the user's folders. With no folders, there is nothing to guard.
type Guard struct {
	Folders []Folder
	Allowed []string // the values of the approval's autorun rights
}

// Refuses returns what runs by itself at a clean path with no link in it, as an autorun right would name it.
// It returns "" if the change may be made.
func (g Guard) Refuses(file string, change Change) string {
	for _, folder := range g.Folders {
		rest, isInside := strings.CutPrefix(file, folder.Path+"/")
		if !isInside {
			continue
		}
		for _, found := range slices.Concat(hitsIn(folder.usualName(rest), change), folder.aliasesOf(rest, change)) {
			if !g.allows(found.whole, change) {
				return found.file
			}
		}
	}
	return ""
}

// Allows reports whether the approval gives the server a file or folder, such as ".mcp.json", with all that is in it.
func (g Guard) Allows(file string) bool { return g.allows(file, Edit) }

func (g Guard) allows(file string, change Change) bool {
	return slices.ContainsFunc(g.Allowed, func(right string) bool {
		right = strings.ToLower(path.Clean(right))
		leadsToIt := change == MakeFolder && isWithin(right, file)
		isItsDraft := strings.HasPrefix(file, right+".") // a program may write tasks.json.tmp, and then rename that
		return right == "*" || isWithin(file, right) || leadsToIt || isItsDraft
	})
}

// Touches reports whether a folder of the sandbox holds one of the guarded ones, or lies in one.
func (g Guard) Touches(folder string) bool {
	return slices.ContainsFunc(g.Folders, func(guarded Folder) bool {
		return isWithin(guarded.Path, folder) || isWithin(folder, guarded.Path)
	})
}

func isWithin(file, folder string) bool { return strings.HasPrefix(file+"/", folder+"/") }
