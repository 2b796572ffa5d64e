# vet-scan and vet-init run in sandboxes that have no C library, so the programs are static.
export CGO_ENABLED := 0
export GOFLAGS := $(GOFLAGS) -trimpath

GOLANGCI_LINT := .tools/golangci-lint-v2.15.0

PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
FUZZ_TIME ?= 30s
PYTHON ?= python3
MEANING := scanners/internal/text/meaning

.PHONY: build runsc install dist cross demo test test-short fuzz conformance cluster node bench accuracy rollouts gvisor thefts survey model text-figures docs record-release lint

build:
	go build -o bin/ ./cmd/...

# A current gVisor, which vet takes before any on the PATH. It is kept out of go.mod, as the linter is.
runsc:
	GOBIN=$(CURDIR)/bin go install gvisor.dev/gvisor/runsc@$$(cat deploy/runsc-version)

# vet looks for the other programs beside its own file, so only a link to it goes on the PATH.
install: build runsc
	install -D -t $(DESTDIR)$(PREFIX)/lib/vet bin/vet bin/vet-scan bin/vet-init bin/runsc
	mkdir -p $(DESTDIR)$(PREFIX)/bin && ln -sf ../lib/vet/vet $(DESTDIR)$(PREFIX)/bin/vet

dist:
	deploy/dist

# Checks that vet builds for the systems that have no sandbox.
cross:
	GOOS=darwin GOARCH=arm64 go build -o /dev/null ./cmd/vet
	GOOS=windows GOARCH=amd64 go build -o /dev/null ./cmd/vet

# The hostile example must be rejected, which is exit status 1.
demo: build
	@export VET_HOME="$$(mktemp -d)"; trap 'rm -rf "$$VET_HOME"' EXIT; \
	echo '$$ vet submit testdata/examples/notes'; bin/vet submit testdata/examples/notes && \
	echo && echo '$$ vet verify notes' && bin/vet verify notes && \
	echo && echo '$$ vet submit testdata/examples/notes-hostile' && \
	{ bin/vet submit testdata/examples/notes-hostile --name notes-hostile; test $$? -eq 1; }

test:
	go test -timeout 45m -parallel 4 ./...

# The tests beside the code: no sandbox, network or database server.
test-short:
	go test -short ./...

fuzz:
	@git grep -o '^func Fuzz[A-Za-z0-9]*' -- '*_test.go' | while IFS=': ' read -r file _ name; do \
	go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZ_TIME) -fuzzminimizetime 20x "./$$(dirname $$file)" || exit; done

# Runs the MCP conformance suite directly and through vet. It needs Node 22.
conformance:
	go test -count=1 -timeout 60m -v ./e2e/conformance -all

# Has a real API server judge the Helm chart, and runs its commands with 200 submissions. See docs/maintaining.md.
cluster:
	go test -count=1 -timeout 60m -v ./e2e -run TestTheChart -cluster

# make node RELEASE_IMAGE=FILE runs the Helm chart on a real kubelet, as root. See docs/maintaining.md.
node:
	export VET_NODE_FOLDER="$$(mktemp -d)"; trap 'rm -rf "$$VET_NODE_FOLDER"' EXIT; chmod 755 "$$VET_NODE_FOLDER"; \
	go test -count=1 -timeout 30m -v -exec 'unshare --net --mount --pid --fork --kill-child --mount-proc' ./e2e \
	-run TestTheChartWorksOnANode -release-image $(abspath $(or $(RELEASE_IMAGE),$(wildcard dist/vet_*_image_*.tar)))

# make bench ONLY=Aims prints just the table of docs/figures.md.
bench: runsc
	PATH=$(CURDIR)/bin:$$PATH go test -run "^$$" -bench $(or $(ONLY),.) -benchtime 5s -timeout 1h -p 1 ./...

accuracy:
	go test -count=1 -timeout 25m ./e2e -run TestLabelledServers -accuracy -v | \
	awk '!/^(=== | *--- PASS)/ { print } /^ok/ { passed = 1 } END { exit !passed }'

# Takes real servers from their names to a good call. Plain make test takes only a few.
rollouts:
	go test -count=1 -timeout 60m -parallel 2 -v ./e2e/rollouts -all | \
	awk '/^ *--- FAIL|^(failed|skipped):| servers worked$$/ { print } /^ok/ { passed = 1 } END { exit !passed }'

# Runs the tests of the walls, the stories of each kind of grant, and the quick rollouts, under a current gVisor.
GRANT_STORIES := Credential|TurnsHostile|WhatWasGranted|UntilItsGrantEnds|OwnSandbox|CanQuarantine|AMadeUpHost|NamesTheWall|RunByThemselves|AddAHook|AnAppGetsOnly|WasReviewedWorks
gvisor: runsc
	PATH=$(CURDIR)/bin:$$PATH go test -count=1 ./dynamic -run /^gvisor
	PATH=$(CURDIR)/bin:$$PATH go test -count=1 -timeout 30m -p 1 -parallel 2 ./e2e ./e2e/rollouts \
	-run '$(GRANT_STORIES)|TestRollouts' -gateway-sandbox gvisor

# Plays thefts and ordinary tasks through several servers as one.
thefts:
	go test -count=1 -timeout 30m -v ./e2e/thefts -sets '*'

# make survey LISTS='npm:FILE.tsv pypi:FILE.tsv', where each line is a name and a version.
# BESIDE=FILE then has another release's vet do the same. Each starts with an empty cache.
OUT_OF_SURVEY = $(abspath $(or $(OUT),survey))
survey: build
	VET_HOME=$(OUT_OF_SURVEY)/home go run ./e2e/survey -out $(OUT_OF_SURVEY) -parallel 2 $(LISTS)
ifdef BESIDE
	VET_HOME=$(OUT_OF_SURVEY)/beside/home go run ./e2e/survey -out $(OUT_OF_SURVEY)/beside -parallel 2 -vet $(BESIDE) $(LISTS)
endif

# Trains the model of scanners/internal/text/meaning on testdata/text. See docs/text.md for what it needs.
model:
	passages="$$(mktemp)"; trap 'rm -f "$$passages"' EXIT; \
	go run ./$(MEANING)/train > "$$passages" && $(PYTHON) $(MEANING)/train/fit.py "$$passages" $(MEANING)/model

# Measures the text rules on what they were not trained on.
text-figures:
	go test -count=1 -timeout 30m -v ./scanners/internal/text -run HeldOut -public -authors '$(CURDIR)/testdata/text/blind/*'

docs:
	go test -count=1 ./e2e -run TestTheRuleReferenceIsCurrent -update

# Writes down what this commit promises, in testdata/promised. Later commits are held to it.
record-release:
	VET_RECORD_RELEASE=$$(git rev-parse --short=7 HEAD) go test -count=1 -run Released ./cmd/... ./service/... ./e2e/...

lint: $(GOLANGCI_LINT)
	go vet ./...
	$(GOLANGCI_LINT) run

# It is kept out of go.mod, whose versions it would otherwise drag along.
$(GOLANGCI_LINT):
	GOBIN=$(CURDIR)/.tools go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
	mv .tools/golangci-lint $@
