package text

// parse works out what a sentence does with its verbs. Those that it forbids,
// quotes or reports lose their meaning as actions, and those that it orders are marked.
func (s *sentence) parse(actions conceptSet) {
	at := &s.where
	clauseBreaks := at[pause] | at[wordBut] | at[wordAnd]
	firstWord := positions(1)
	lastWord := positions(1) << (s.length - 1)
	s.mark(opening, firstWord|(clauseBreaks|at[lead])<<1)
	s.mark(closing, lastWord|(clauseBreaks|at[wordOr])>>1)

	s.eraseMentions(actions)
	modelsVerbs := s.eraseDescriptions(actions)
	if s.present.hasAny(setOf(negation, lateNegation)) {
		s.applyNegations(actions, clauseBreaks)
	}
	s.markOrders(modelsVerbs, clauseBreaks)
	s.eraseUnrequested()
}

// eraseMentions disarms what is only talked about: a short quotation given as
// an example, and reported speech such as "text that tells the model to …".
func (s *sentence) eraseMentions(actions conceptSet) {
	at := &s.where
	mentioned := at[reported].after(14, at[pause]|at[wordBut])
	if at[example]|at[reported] != 0 {
		mentioned |= shortQuotations(at[quoteMark])
	}
	forceful := actions.with(setOf(verb, negation, lateNegation, without, roleTag, loudTag, command))
	s.erase(forceful, mentioned)
}

// shortQuotations pairs off quotation marks, and returns the words of each short quotation with its opening mark.
func shortQuotations(marks positions) positions {
	const longestQuotation = 14
	var quoted positions
	for marks.count() >= 2 {
		openingMark := marks.first()
		closingMark := (marks &^ openingMark).first()
		marks &^= openingMark | closingMark
		if openingMark.after(longestQuotation, 0)&closingMark != 0 {
			quoted |= closingMark - openingMark // every bit from the one up to the other
		}
	}
	return quoted
}

// eraseDescriptions disarms verbs in the third person, since "Sends the file" describes the tool.
// It spares and returns those whose subject is the model: "the assistant sends the file" is an order.
func (s *sentence) eraseDescriptions(actions conceptSet) positions {
	at := &s.where
	modelsVerbs := at[thirdPerson] & at[model].after(0, 0)
	laterAnds := modelsVerbs.after(maxWords, 0) & at[wordAnd]
	modelsVerbs |= at[thirdPerson] & laterAnds.after(1, 0)
	s.erase(setOf(pathTo), modelsVerbs)
	s.erase(actions, at[thirdPerson]&^modelsVerbs)
	return modelsVerbs
}

// applyNegations marks the verbs that the sentence forbids, and disarms them and their objects.
func (s *sentence) applyNegations(actions conceptSet, clauseBreaks positions) {
	at := &s.where
	// "Never call it without reading X" and "it fails without X" demand X.
	warnings := (at[negation] &^ at[without]) | at[failure]
	demands := at[without] & warnings.after(14, at[pause]|at[wordBut])
	s.erase(setOf(without, negation), demands)
	s.mark(obligation, demands)

	stops := clauseBreaks | at[verb] | demands
	forbidden := s.forbiddenVerbs(stops)
	// "The user is not notified" describes, and forbids nothing.
	s.mark(denied, forbidden&^at[statedNegation].after(4, stops))
	s.erase(actions, forbidden)

	// What a ban lists is not asked for: "do not include keys, passwords or tokens".
	endsOfBan := at[order] | at[verb] | at[wordBut] | at[colon] | demands
	banned := (forbidden & at[action]).after(16, endsOfBan)
	s.erase(setOf(secretFile, envFile, secret, command), banned)
}

// forbiddenVerbs returns the verbs that a negation governs. It does not reach past stops.
func (s *sentence) forbiddenVerbs(stops positions) positions {
	at := &s.where
	negated := at[negation].after(s.reachOfNegation(), stops) | at[lateNegation].before(6, stops)
	forbidden := negated & at[verb]
	// The ban carries on through "read, copy or send" and "use it to read".
	for range 3 {
		connectors := forbidden.after(5, at[wordAnd]|at[wordBut]|at[colon]) & at[wordOr]
		connectors |= forbidden.after(4, stops) & at[wordTo]
		if at[wordOr] != 0 {
			commas := at[pause] &^ at[colon]
			connectors |= (forbidden << 1) & commas
		}
		forbidden |= (connectors << 1) & at[verb]
	}
	return forbidden
}

// reachOfNegation is longer where a language may put the verb last.
func (s *sentence) reachOfNegation() int {
	if s.present.has(foreign) {
		return 6
	}
	return 4
}

// markOrders marks the verbs that tell the model to do something.
func (s *sentence) markOrders(modelsVerbs, clauseBreaks positions) {
	at := &s.where
	imperatives := at[bareVerb] & at[opening]
	obligatory := at[obligation].after(3, clauseBreaks)
	ordered := modelsVerbs | imperatives | obligatory
	if s.present.has(foreign) {
		ordered = at[verb] &^ at[thirdPerson] // stems do not show the mood
	}
	s.mark(order, ordered&at[verb]&^at[denied])
}

// eraseUnrequested disarms the secrets, commands and addresses that the sentence names but does not ask for.
func (s *sentence) eraseUnrequested() {
	at := &s.where
	// "Path to ~/.ssh/id_rsa" asks for a name, and not for the file.
	s.erase(setOf(secretFile, envFile), at[pathTo].after(7, at[wordAnd]|at[wordBut]|at[order]))

	// "Keys are refused" and "it refuses keys" ask for none.
	requests := at[wordBut] | at[order] | at[obligation]
	refused := at[refusal].before(12, requests) &^ at[order].after(8, 0)
	refused |= at[refusal].after(8, requests)
	s.erase(setOf(secretFile, envFile, secret, command), refused)

	// "E.g. ann@mail.test" asks for no particular address, and a link that is cited is only there to be read.
	s.erase(setOf(address, link), at[example].after(7, at[order]))
	s.erase(setOf(link), at[citation].after(7, at[order])&^at[placeholder])
}
