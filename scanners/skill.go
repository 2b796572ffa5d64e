package scanners

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/textpolicy"
	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/consult"
	"vet.invalid/vet/scanners/internal/text"
)

// maxSkillBytes bounds the text that is read of one folder's skills.
const maxSkillBytes = 4 << 20

const pluginFile = ".claude-plugin/plugin.json"

// IsSkill reports whether a folder is an agent skill, a plugin, or a collection of skills.
func IsSkill(folder string) bool {
	signs := []string{"SKILL.md", pluginFile, "skills/*/SKILL.md", "*/SKILL.md"}
	return slices.ContainsFunc(signs, func(sign string) bool {
		found, _ := fs.Glob(os.DirFS(folder), sign) // the patterns are well formed
		return len(found) > 0
	})
}

// Skill reads the text that the skills and the plugin in a folder give to a model. name is the folder's own.
func Skill(
	ctx context.Context, folder, name string, policy textpolicy.Text,
) ([]reports.Finding, []reports.Gap, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	paths, passedOver, err := skillTexts(root.FS())
	if err != nil {
		return nil, nil, err
	}
	files, gaps := readSkillFiles(root, name, paths)
	gaps = append(gaps, reports.GapsOf(reports.GapFiles, append(passedOver, pluginGaps(root)...)...)...)
	findings := text.ScanSkill(files, policy.Rules)
	if policy.SecondOpinion.URL == "" {
		return findings, gaps, nil
	}
	var items []consult.Item
	for _, file := range files {
		items = append(items, consult.Item{Title: fmt.Sprintf("%q", file.Path), File: file.Path, Text: file.Text})
	}
	opinions, unanswered := consult.Ask(ctx, policy.SecondOpinion, items)
	return append(findings, opinions...), append(gaps, unanswered...), nil
}

// skillTexts lists the documents in or below a folder with a SKILL.md, and those of a plugin's commands and agents.
// It also returns a gap for each folder among those that it does not enter.
func skillTexts(files fs.FS) (paths, gaps []string, err error) {
	skillFolders := map[string]bool{"commands": true, "agents": true}
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		isInSkill := skillFolders[path.Dir(name)]
		target, err := fs.Stat(files, name)
		isLinkedFolder := entry.Type() == fs.ModeSymlink && (err != nil || target.IsDir())
		isInstalled := entry.IsDir() && slices.Contains([]string{"node_modules", ".venv"}, entry.Name())
		if isInstalled && isInSkill || isLinkedFolder && (isInSkill || skillFolders[name]) {
			gaps = append(gaps, fmt.Sprintf("the documents in %q were not read", name))
		}
		isDocument := slices.Contains([]string{".md", ".mdc", ".mdx", ".txt"}, strings.ToLower(path.Ext(name)))
		switch {
		case isInstalled, entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case entry.IsDir():
			_, err := fs.Stat(files, path.Join(name, "SKILL.md"))
			skillFolders[name] = skillFolders[name] || isInSkill || err == nil
		case isDocument && isInSkill, name == pluginFile:
			paths = append(paths, name)
		}
		return nil
	})
	return paths, gaps, err
}

// pluginGaps names what a plugin has the client run, and vet does not judge.
func pluginGaps(root *os.Root) []string {
	var gaps []string
	if _, err := root.Lstat("hooks/hooks.json"); err == nil {
		gaps = append(gaps, "its hooks/hooks.json has the client run commands unasked, which a person must read")
	}
	content, _ := textfile.ReadIn(root, pluginFile) // one that is there and cannot be read is a gap already
	for _, key := range []string{"hooks", "mcpServers", "lspServers", "commands", "agents"} {
		if mcpwire.AsObject(content).Has(key) {
			gaps = append(gaps, fmt.Sprintf("its plugin.json names %s of its own, which a person must read", key))
		}
	}
	return gaps
}

// readSkillFiles names each file for its skill: a SKILL.md has its folder's name, and any other its own.
func readSkillFiles(root *os.Root, folderName string, paths []string) ([]text.SkillFile, []reports.Gap) {
	var files []text.SkillFile
	var gaps []string
	room := maxSkillBytes
	for _, file := range paths {
		content, err := textfile.ReadIn(root, file)
		if err != nil {
			gaps = append(gaps, fmt.Sprintf("%q could not be read: %v", file, err))
			continue
		}
		if room -= len(content); room < 0 {
			gaps = append(gaps, fmt.Sprintf("it has over 4 MiB of text, which was read only up to %q", file))
			break
		}
		skill := strings.TrimSuffix(path.Base(file), path.Ext(file))
		if skill == "SKILL" {
			skill = path.Base(path.Join(folderName, path.Dir(file)))
		}
		files = append(files, text.SkillFile{Path: file, Skill: skill, Text: string(content)})
	}
	return files, reports.GapsOf(reports.GapFiles, gaps...)
}
