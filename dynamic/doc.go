// Package dynamic runs a server with no network, records what it does, and
// holds that against what it declares.
//
// Open chooses a kind of sandbox that works on this machine. The Sandbox that it returns can Run a job, Observe a
// server under vetting, or confine an approved one in a Cage.
package dynamic
