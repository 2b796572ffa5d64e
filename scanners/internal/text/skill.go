package text

import (
	"strconv"

	"vet.invalid/vet/internal/config/textpolicy"
	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/text/meaning"
)

// SkillFile is a file of an agent skill or a plugin, which a model is given to follow.
type SkillFile struct {
	Path  string
	Skill string // the name of the skill, the command or the agent
	Text  string
}

// ScanSkill reads the files of a skill. The patterns take them for prompts, which may give orders, and the model
// for definitions, whose orders must serve their purpose.
func ScanSkill(files []SkillFile, own []textpolicy.Rule) []reports.Finding {
	questions := make([]question, len(files))
	for i, file := range files {
		matches := inspect(file.Text, placement{facts: setOf(prompted)}, 0)
		questions[i] = question{text: file.Text, name: file.Skill, place: meaning.Definition, matches: matches}
		questions[i].isFile = true
	}
	reader := &meaning.Reader{Passages: maxDefinitionPassages}
	opinions, isComplete := ask(reader, questions, maxDefinitionPassages)

	var findings []reports.Finding
	for i, file := range files {
		matches := opinions[i].revise(file.Text, questions[i].matches)
		matches = append(matches, companyMatches(file.Text, own, textpolicy.Definitions)...)
		for _, m := range gravestOfEachRule(matches, file.Text, nil) {
			findings = append(findings, file.finding(m))
		}
	}
	if !isComplete {
		findings = append(findings, tooMuchToRead(reports.StageStatic))
	}
	return findings
}

func (f SkillFile) finding(m match) reports.Finding {
	finding := m.rule.Finding(reports.StageStatic, "its file "+strconv.Quote(f.Path)+" "+m.message)
	finding.Severity = m.severity
	finding.Subject = f.Path + m.companyID
	finding.Location = &reports.Location{File: f.Path, Line: textfile.LineAt([]byte(f.Text), m.evidence.start)}
	finding.Quote = m.quote(f.Text)
	return finding
}
