// Package service is the registry over HTTP: its API, its pages, sign-in, the job queue, and the client for them.
package service

import (
	"vet.invalid/vet/service/internal/access"
	"vet.invalid/vet/service/internal/client"
	"vet.invalid/vet/service/internal/desk"
	"vet.invalid/vet/service/internal/jobs"
	"vet.invalid/vet/service/internal/server"
	"vet.invalid/vet/service/internal/telemetry"
)

// What the command line uses of the service.
type (
	Settings  = server.Settings
	Config    = server.Config
	Client    = client.Client
	Worker    = jobs.Worker
	Telemetry = telemetry.Telemetry
	Token     = access.Token
	Role      = access.Role
	Desk      = desk.Desk
	Local     = desk.Local
	Decision  = desk.Decision
	Decided   = desk.Decided
	Keys      = desk.Keys
	Tokens    = desk.Tokens
)

// The decisions, and the least role.
const (
	Approve   = desk.Approve
	Reject    = desk.Reject
	Revoke    = desk.Revoke
	RevokeAll = desk.RevokeAll
	Waive     = desk.Waive
	Reader    = access.Reader
)

// What the command line calls.
var (
	New             = server.New
	DefaultSettings = server.DefaultSettings
	IsURL           = server.IsURL
	NewClient       = client.New
	StartTelemetry  = telemetry.Start
	ParseFilter     = desk.ParseFilter
	ParseTime       = desk.ParseTime
	RightsInWords   = desk.RightsInWords
)
