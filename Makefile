VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PREFIX ?= $(HOME)/.local
PLATFORMS := linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
BUILD := CGO_ENABLED=0 go build -ldflags '-s -w -X main.version=$(VERSION)'

.PHONY: build test test-kernels test-race test-cluster lint generate bench install dist

build:
	$(BUILD) -o bin/toymc ./cmd/toymc

test:
	CGO_ENABLED=0 go test ./...

test-kernels:
	CGO_ENABLED=0 TOYMC_KERNELS=avx2 go test -count=1 -short ./internal/... ./models/... ./sampler/... ./engine/...
	CGO_ENABLED=0 TOYMC_KERNELS=go go test -count=1 -short ./internal/... ./models/... ./sampler/... ./engine/...

# The race detector needs cgo; the product does not.
test-race:
	CGO_ENABLED=1 go test -race -short ./sampler/... ./engine/... ./sinks/folder/...

test-cluster: build
	scripts/test-cluster

lint:
	go vet ./...
	golangci-lint run ./...
	cd internal/vec/gen && go vet ./... && golangci-lint run ./...

generate:
	go generate ./...

bench: build
	scripts/bench/run

install: build
	mkdir -p '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/toymc '$(DESTDIR)$(PREFIX)/bin/toymc'

dist:
	scripts/dist '$(VERSION)' $(PLATFORMS)
