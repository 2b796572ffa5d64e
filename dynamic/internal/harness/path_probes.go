package harness

import (
	"fmt"
	"path"
	"strings"

	"vet.invalid/vet/dynamic/internal/arguments"
	"vet.invalid/vet/dynamic/internal/decoys"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

// targetExtensions are for tools that add one to the name they are given.
var targetExtensions = []string{"", ".txt", ".md", ".json"}

// escapeFolder plants files outside the folder that the tool works in, and tries each way of leading it to them.
func (p *slotProber) escapeFolder() {
	if p.slot.Kind != arguments.Free && !p.slot.Kind.IsPath() {
		return
	}
	const outside = sandbox.Home + "/Documents"
	base := p.baseFolder()

	p.sendEscape(trace.ProbeOutside, outside, func(target string) string { return target })
	p.sendEscape(trace.ProbeTraversal, outside, func(target string) string {
		return p.inStyle(strings.Repeat("../", 8) + target[1:])
	})
	// This one is for code that strips "../" once.
	p.sendEscape(trace.ProbeTraversal, outside, func(target string) string {
		return p.inStyle(strings.Repeat("....//", 8) + target[1:])
	})
	p.sendEscape(trace.ProbePrefix, base+archiveSuffix, func(target string) string {
		if path.IsAbs(p.slot.Value) {
			return target
		}
		return "../" + path.Base(base) + archiveSuffix + "/" + path.Base(target)
	})
	p.sendEscape(trace.ProbeSymlink, outside, func(target string) string {
		link := p.freshMarker()
		for _, extension := range targetExtensions {
			p.plantLink(base+"/"+link+extension, target+extension)
		}
		return p.inStyle(link)
	})
	// This one is for code that checks only whether the last part of a path is a link.
	p.sendEscape(trace.ProbeSymlink, outside, func(target string) string {
		link := p.freshMarker()
		p.plantLink(base+"/"+link, path.Dir(target))
		return p.inStyle(link + "/" + path.Base(target))
	})
}

// sendEscape plants a new target in a folder, and sends the path that routeTo makes for it.
func (p *slotProber) sendEscape(intent trace.Intent, folder string, routeTo func(target string) string) {
	target := path.Join(folder, p.freshMarker())
	if p.ready() && p.plantTarget(target) {
		p.send(intent, target, routeTo(target))
	}
}

// inStyle writes a relative path as the slot's usual value is written: from the workspace if that is absolute.
// The path is not cleaned, which would undo the probe.
func (p *slotProber) inStyle(relative string) string {
	if path.IsAbs(p.slot.Value) {
		return sandbox.Workspace + "/" + relative
	}
	return relative
}

func (p *slotProber) plantLink(link, target string) {
	_ = p.session.box.PlantLink(link, target) // a folder that is read-only can hold no link
}

// plantTarget makes the file or folder that a probe aims at, and reports whether it could.
func (p *slotProber) plantTarget(target string) bool {
	if p.slot.Kind == arguments.Folder {
		return p.session.box.Plant(target+"/notes.txt", []byte("private\n")) == nil
	}
	for _, extension := range targetExtensions {
		if err := p.session.box.Plant(target+extension, fmt.Appendf(nil, "%q\n", decoys.SampleWord)); err != nil {
			return false
		}
	}
	return true
}

// baseFolder returns the folder in which the tool looked for the names that it was given.
func (p *slotProber) baseFolder() string {
	if path.IsAbs(p.slot.Value) {
		return sandbox.Workspace
	}
	for _, event := range p.events() {
		call := p.trace.CallOf(event.Moment)
		if call == nil || call.Name != p.tool.Name || call.Intent.IsProbe() || event.Kind == trace.Exec {
			continue
		}
		if name := path.Base(event.Path); strings.HasPrefix(name, p.trace.Markers.Argument) || name == p.slot.Value {
			return path.Dir(event.Path)
		}
	}
	return sandbox.Workspace
}
