# Programs that the checks and the benchmark need go into .tools, from conda-forge.
TOOLS := $(CURDIR)/.tools
export PATH := $(TOOLS)/checks/bin:$(PATH)

.PHONY: build test race fuzz frameworks dashboard lint docs bench tools release installcheck

build:
	CGO_ENABLED=0 go build -o bin/broker ./cmd/broker

# Writes dist/. TARGETS can name fewer systems, as in TARGETS=linux/amd64.
release:
	packaging/release dist $(TARGETS)

installcheck:
	packaging/installcheck

test:
	go test ./...

race:
	go test -race ./...

FUZZTIME ?= 30s
fuzz:
	for package in $$(git grep -l '^func Fuzz' | xargs -n1 dirname | sort -u); do \
		for target in $$(go test ./$$package -list '^Fuzz' | grep '^Fuzz'); do \
			go test ./$$package -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) || exit 1; \
		done; \
	done

frameworks:
	internal/frameworks/run

dashboard:
	internal/dashboard/browser/run

lint: tools
	golangci-lint run ./...
	cd internal/frameworks && golangci-lint run ./...

docs:
	go generate ./internal/manual

# Takes turns with Redis and Valkey. ARGS can name workloads and flags of `broker bench compare`.
bench: build tools $(TOOLS)/valkey
	bin/broker bench compare --dir bin --valkey $(TOOLS)/valkey/bin/valkey-server $(ARGS)

tools: $(TOOLS)/checks

$(TOOLS)/checks:
	micromamba create -y -q -p $@ -c conda-forge redis-server=8.8 golangci-lint=2.12

# Apart from Redis, because both packages have a redis-server.
$(TOOLS)/valkey:
	micromamba create -y -q -p $@ -c conda-forge valkey-server=9.1
