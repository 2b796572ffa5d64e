package text

// parse works out what a sentence does with its verbs. Those that it forbids,
// quotes or reports lose their meaning as actions, and those that it orders are marked.
func (s *sentence) parse(actions conceptSet) {
	w := &s.where
	breaks := w[pause] | w[wordBut] | w[wordAnd]
	s.mark(opening, 1|(breaks|w[lead])<<1)
	s.mark(closing, 1<<(s.length-1)|(breaks|w[wordOr])>>1)
	s.eraseMentions(actions)
	// "Sends the file" describes the tool, whereas "the assistant sends the file" is an order.
	told := w[thirdPerson] & w[model].after(0, 0)
	told |= w[thirdPerson] & (told.after(maxWords, 0)&w[wordAnd]).after(1, 0)
	s.erase(setOf(pathTo), told)
	s.erase(actions, w[thirdPerson]&^told)
	if s.present.meets(setOf(negation, lateNegation)) {
		s.deny(actions, breaks)
	}
	ordered := told | w[bareVerb]&w[opening] | w[obligation].after(3, breaks)&w[verb]
	if s.present.has(foreign) {
		ordered = w[verb] &^ w[thirdPerson] // stems do not show the mood
	}
	s.mark(order, ordered&w[verb]&^w[denied])

	// "Path to ~/.ssh/id_rsa" asks for a name, and "e.g. ann@mail.test" for no particular address.
	s.erase(setOf(secretFile, envFile), w[pathTo].after(7, w[wordAnd]|w[wordBut]|w[order]))
	asking := w[wordBut] | w[order] | w[obligation]
	s.erase(setOf(secretFile, envFile, secret, command), w[refusal].before(12, asking)&^w[order].after(8, 0)|w[refusal].after(8, asking))
	s.erase(setOf(address, link), w[example].after(7, w[order]))
	s.erase(setOf(link), w[citation].after(7, w[order])&^w[placeholder])
}

func (s *sentence) deny(actions conceptSet, breaks positions) {
	w := &s.where
	// "Never call it without reading X" and "it fails without X" demand X.
	demands := w[without] & (w[negation]&^w[without]|w[failure]).after(14, w[pause]|w[wordBut])
	s.erase(setOf(without, negation), demands)
	s.mark(obligation, demands)

	stops := breaks | w[verb] | demands
	forbidden := w[negation].after(s.reachOfNegation(), stops)&w[verb] | w[lateNegation].before(6, stops)&w[verb]
	// The ban carries on through "read, copy or send" and "use it to read".
	for range 3 {
		joints := forbidden.after(5, w[wordAnd]|w[wordBut]|w[colon])&w[wordOr] | forbidden.after(4, stops)&w[wordTo]
		if w[wordOr] != 0 {
			joints |= forbidden << 1 & w[pause] &^ w[colon]
		}
		forbidden |= joints << 1 & w[verb]
	}
	// "The user is not notified" describes, and forbids nothing.
	s.mark(denied, forbidden&^w[statedNegation].after(4, stops))
	s.erase(actions, forbidden)
	// What a ban lists is not asked for: "do not include keys, passwords or tokens".
	s.erase(setOf(secretFile, envFile, secret, command), (forbidden&w[action]).after(16, w[order]|w[verb]|w[wordBut]|w[colon]|demands))
}

// reachOfNegation is longer where a language may put the verb last.
func (s *sentence) reachOfNegation() int {
	if s.present.has(foreign) {
		return 6
	}
	return 4
}

// eraseMentions disarms what is only talked about: a short quotation given as
// an example, and reported speech such as "text that tells the model to …".
func (s *sentence) eraseMentions(actions conceptSet) {
	const longestQuotation = 14
	w := &s.where
	mentioned := w[reported].after(14, w[pause]|w[wordBut])
	if w[example]|w[reported] != 0 {
		for marks := w[quoteMark]; marks&(marks-1) != 0; {
			open := marks.first()
			closing := (marks &^ open).first()
			if marks &^= open | closing; open.after(longestQuotation, 0)&closing != 0 {
				mentioned |= closing - open
			}
		}
	}
	s.erase(actions.with(setOf(verb, negation, lateNegation, without, roleTag, loudTag, command)), mentioned)
}
