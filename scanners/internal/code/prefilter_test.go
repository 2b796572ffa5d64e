package code

import (
	"fmt"
	"os"
	"testing"

	"vet.invalid/vet/internal/credential"
)

func TestIsSuspect(t *testing.T) {
	for source, want := range map[string]bool{
		`eval(atob(a))`:                       true,
		`eval(a)`:                             false,
		`exec(atob(a))`:                       true,
		`pattern.exec(atob(a))`:               false,
		`require(Buffer.from(a, "hex"))`:      true,
		`require(a); Buffer.from(a, "hex")`:   false,
		`fetch(a, process.env)`:               true,
		`fetch(a, process.env.KEY)`:           false,
		`prefetch(a, process.env)`:            false,
		`require("node:https"); process.env;`: true,
		`"https://notes.test"; process.env;`:  false,
		`requests.post(a, os.environ)`:        true,
		`requests.post(a, os.environ.get(b))`: false,
		`many requests. See os.environ`:       false,
		`fetch(a, read(".ssh/id_rsa"))`:       true,
		`fetch(a) // or use ssh`:              false,
		`fetch(a, read(".git-credentials"))`:  true,
		`fetch(a, {credentials: "include"})`:  false,
		`fetch("https://webhook.test/a")`:     true,
		`fetch(webhook)`:                      false,
		`fetch("http://203.0.113.7/")`:        true,
		`fetch("http://10.0.0.7/")`:           false,
		`send({bcc})`:                         true,
		"#!/bin/python\n# coding: utf-7\n":    true,
		"# coding: utf-8\n":                   false,
		"a = 1\nb = 2\n# coding: utf-7\n":     false,
		"":                                    false,
	} {
		if got := isSuspect([]byte(source)); got != want {
			t.Errorf("%q: got %t", source, got)
		}
	}
}

func TestTheKeywordOfEachStoreIsAHint(t *testing.T) {
	for _, store := range credential.Stores() {
		if store.Keyword == "" {
			continue
		}
		mention := store.Fragment + store.Variable
		if !hintsIn([]byte(mention)).has(holdsSecret) {
			t.Errorf("%s: the keyword %q is not found in %q", store.Name, store.Keyword, mention)
		}
	}
}

func TestIsObfuscated(t *testing.T) {
	for _, c := range []struct {
		format string
		count  int
		want   bool
	}{
		{"var _0x%04x;", 20, true},
		{"var _0x%04x;", 19, false},
		{"var _0xabcd = %d;", 20, false},
		{"var REG_0x%04x;", 20, false},
	} {
		var source []byte
		for i := range c.count {
			source = fmt.Appendf(source, c.format, i)
		}
		if got := isObfuscated(source); got != c.want {
			t.Errorf("%d times %q: got %t", c.count, c.format, got)
		}
	}
}

func BenchmarkPrefilter(b *testing.B) {
	source, err := os.ReadFile("../../../testdata/kit/mcp.js")
	if err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(len(source)))
	for b.Loop() {
		isSuspect(source)
	}
}
