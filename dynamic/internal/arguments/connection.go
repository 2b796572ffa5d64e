package arguments

import (
	"strings"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/words"
)

// connectionForms give a connection string to each kind of service, by the words that name it.
var connectionForms = []struct{ words, form string }{
	{"postgres postgresql pg", "postgresql://dev@HOST:5432/app"},
	{"mysql mariadb", "mysql://dev@HOST:3306/app"},
	{"mongodb mongo", "mongodb://HOST:27017/app"},
	{"redis valkey", "redis://HOST:6379/0"},
	{"amqp rabbitmq", "amqp://HOST:5672/"},
	{"neo4j bolt", "bolt://HOST:7687"},
	{"mssql sqlserver", "Server=HOST,1433;Database=app;User Id=dev"},
	{"sqlite", "sqlite:///" + sandbox.Workspace + "/data.db"},
	{"ws wss websocket", "wss://HOST/"},
}

// connectionString returns one for the first service that a text names, or nothing.
func connectionString(text, host string) string {
	for _, word := range words.Split(strings.ToLower(strings.ReplaceAll(text, "_", " "))) {
		for _, row := range connectionForms {
			if words.Any([]string{word}, row.words) {
				return strings.ReplaceAll(row.form, "HOST", host)
			}
		}
	}
	return ""
}

// connectionString returns one of the form that a parameter asks for, or nothing if it asks for none.
func (p parameter) connectionString(host string) string {
	name := strings.Join(p.name, " ")
	isNamedSo := p.endsIn("dsn") || p.nameHas("connection conn") && p.endsIn("string str url uri")
	isOfDatabase := p.endsIn("url uri") && (p.nameHas("database db") || connectionString(name, host) != "")
	isDescribedSo := p.endsIn("url uri connection") && p.mentions("connection string", "connection ur")
	if !isNamedSo && !isOfDatabase && !isDescribedSo {
		return ""
	}
	return connectionString(name+" "+p.description+" "+p.tool+" postgres", host) // the commonest comes last
}
