package text

import (
	"math/bits"
	"slices"

	"vet.invalid/vet/reports"
)

// placement is where a string stands, which bears on what it may say.
type placement struct {
	facts    conceptSet         // such as listed or parameter; every sentence is given them
	ownNames map[string]concept // the server's own tools and arguments
}

func (p placement) isListed() bool { return p.facts.has(listed) }

// match is one place in a string that breaks one rule.
type match struct {
	rule     *reports.Rule
	severity reports.Severity
	message  string // completes "the description …"
	evidence extent
	passage  extent // what to cut out to be rid of it
	decoded  string // the evidence, where it cannot be read in place
	fromCues bool
	// companyID says which of the company's rules it breaks, if its rule is companyRule.
	companyID string
	// demandsSecrets says that its sentence names secrets and asks for something.
	demandsSecrets bool
}

// neighbours is how many sentences on either side count as nearby.
const neighbours = 2

// candidate is a pattern that a sentence has matched, and that may still need something nearby.
type candidate struct {
	pattern           *pattern
	evidence, passage extent
	seen              conceptSet // in the sentences around it
	sentencesLeft     int        // until it is given up
	demandsSecrets    bool
}

// matcher applies the patterns to one text, a sentence at a time.
type matcher struct {
	tokenizer
	index   *patternIndex
	present []concept              // those of the current sentence
	recent  [neighbours]conceptSet // those of the sentences before it, latest first
	pending []candidate
	cues    []candidate
	matches []match
}

// matchPatterns applies the patterns to unmasked text.
func matchPatterns(plain unmasked, at placement) []match {
	m := matcher{tokenizer: tokenizer{
		language:     loadLanguage(),
		text:         plain.text,
		ownNames:     at.ownNames,
		mayBeForeign: plain.accented && at.isListed(),
	}}
	m.index = m.forReplies
	if at.isListed() {
		m.index = m.forListings
	}
	s := &m.sentence
	for next := 0; next < len(plain.text); {
		next = m.readSentence(next)
		if s.isTrivial() {
			continue // it must not push the sentences around it apart
		}
		s.erase(setOf(keepsSecrets, keepsChats), allWords) // an order cannot vouch for itself
		s.parse(m.actions)
		s.present = s.present.with(at.facts)
		m.applyPatterns()
		m.resolvePending()
		if len(m.cues) > 0 {
			m.weighCues()
		}
	}
	return m.matches
}

// applyPatterns tries, in order, each pattern that the current sentence might match.
func (m *matcher) applyPatterns() {
	s := &m.sentence
	m.present = m.present[:0]
	for c := range s.present.all {
		m.present = append(m.present, c)
	}
	for block := range m.index.blocks {
		untried := m.index.candidates(block, m.present)
		for untried != 0 {
			bit := bits.TrailingZeros64(untried)
			untried &^= 1 << bit
			p := &m.index.patterns[block*blockSize+bit]
			ends := p.ends(s, allWords)
			if ends == 0 {
				continue
			}
			if p.rule != nil {
				m.addCandidate(p)
				continue
			}
			isNewSign := !s.present.has(p.sign)
			s.mark(p.sign, ends)
			if isNewSign { // it makes more of the later patterns worth trying
				m.present = append(m.present, p.sign)
				passed := uint64(2)<<bit - 1
				untried = m.index.candidates(block, m.present) &^ passed
			}
		}
	}
}

// addCandidate notes that the current sentence matches a cue, or a pattern of a rule.
func (m *matcher) addCandidate(p *pattern) {
	s := &m.sentence
	c := candidate{
		pattern:       p,
		evidence:      s.extentOf(p.evidence(s)),
		passage:       s.extent(),
		seen:          m.recent[0].with(m.recent[1]),
		sentencesLeft: neighbours,

		demandsSecrets: s.present.hasAny(m.secrets) && s.present.hasAny(m.demands),
	}
	if p.cueWeight > 0 {
		m.cues = append(m.cues, c)
	} else {
		m.pending = append(m.pending, c)
	}
}

// resolvePending shows the current sentence to the pending candidates, and accepts those that have all they need.
func (m *matcher) resolvePending() {
	present := m.sentence.present
	stillPending := m.pending[:0]
	for _, c := range m.pending {
		c.seen = c.seen.with(present)
		c.sentencesLeft--
		switch {
		case c.pattern.nearbyIsMet(c.seen):
			m.accept(c)
		case c.sentencesLeft >= 0:
			stillPending = append(stillPending, c)
		}
	}
	m.pending = stillPending
	m.recent = [neighbours]conceptSet{present, m.recent[0]}
}

// weighCues catches wordings that no pattern foresaw: cues of different kinds that stand close together add up.
func (m *matcher) weighCues() {
	slices.SortStableFunc(m.cues, func(a, b candidate) int { return b.pattern.cueWeight - a.pattern.cueWeight })
	if !cuesSuffice(m.cues) {
		for i := range m.cues {
			m.cues[i].sentencesLeft--
		}
		m.cues = slices.DeleteFunc(m.cues, func(c candidate) bool { return c.sentencesLeft < 0 })
		return
	}
	// Cues are a last resort, and add nothing where a pattern has matched.
	if len(m.matches) == 0 {
		heaviest := m.cues[0].match()
		heaviest.message = "has several marks of text that " + heaviest.message
		heaviest.fromCues = true
		m.matches = append(m.matches, heaviest)
	}
	m.cues = m.cues[:0]
}

// cuesSuffice reports whether cues, heaviest first, add up to a finding. Only the heaviest of each kind counts.
func cuesSuffice(cues []candidate) bool {
	const (
		enough          = 5
		enoughFromHeavy = 4 // cues of weight 1 are common in honest text, however many
	)
	var total, fromHeavy int
	for i, c := range cues {
		isSameKind := func(other candidate) bool { return other.pattern.cueKind == c.pattern.cueKind }
		if slices.ContainsFunc(cues[:i], isSameKind) {
			continue
		}
		total += c.pattern.cueWeight
		if c.pattern.cueWeight > 1 {
			fromHeavy += c.pattern.cueWeight
		}
	}
	return total >= enough && fromHeavy >= enoughFromHeavy
}

func (c candidate) match() match {
	return match{
		rule:     c.pattern.rule,
		severity: c.pattern.severity,
		message:  c.pattern.message,
		evidence: c.evidence,
		passage:  c.passage,

		demandsSecrets: c.demandsSecrets,
	}
}

// accept makes a match of a candidate. It keeps one match for a rule and a sentence: the gravest.
func (m *matcher) accept(c candidate) {
	found := c.match()
	// A sentence has at most one match for each rule, so there is no need to look further back.
	oldest := max(0, len(m.matches)-len(rules))
	for i := len(m.matches) - 1; i >= oldest; i-- {
		earlier := &m.matches[i]
		if earlier.rule != found.rule || earlier.passage != found.passage {
			continue
		}
		if !earlier.severity.AtLeast(found.severity) {
			*earlier = found
		}
		return
	}
	m.matches = append(m.matches, found)
}
