package hosted

import (
	"context"
	"fmt"

	"vet.invalid/vet/internal/mcp/apps"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/text/safetext"
)

const maxPages = 50

// pageReader reads the pages of a server's Apps, each once. To read one changes nothing at the server.
type pageReader struct {
	tried map[string]bool
	pages []surface.Speech
	gaps  []string
}

func (v visitor) readPages(ctx context.Context, session *mcpwire.Client, advertised []byte) {
	r := v.reader
	for _, uri := range apps.Pages(advertised) {
		if r.tried[uri] {
			continue
		}
		if len(r.tried) == maxPages {
			r.gaps = []string{fmt.Sprintf("only the first %d pages of its Apps were read", maxPages)}
			return
		}
		r.tried[uri] = true
		limited, cancel := context.WithTimeout(ctx, v.CallLimit)
		page, err := session.Request(limited, "resources/read", map[string]any{"uri": uri})
		cancel()
		shown := safetext.Clip(v.mask(uri), 200)
		if err != nil {
			r.gaps = append(r.gaps, fmt.Sprintf("its page %s could not be read", shown))
			continue
		}
		r.pages = append(r.pages, surface.Speech{Where: "the page " + shown, JSON: []byte(v.mask(string(page)))})
	}
}
