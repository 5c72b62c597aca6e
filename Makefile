.DEFAULT_GOAL := help
.PHONY: help build generate lint test demo dev control-plane

CONTROLLER_GEN := go tool -modfile=hack/tools/go.mod controller-gen

help: ## List the targets
	@awk -F':.*## ' '/^[a-z-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/upkeep
	go build -o bin/upkeep ./cmd/upkeep

generate: ## Regenerate the CRDs and the deep-copy code
	$(CONTROLLER_GEN) object crd paths=./api/... output:crd:dir=config/crd

lint: ## Run golangci-lint on all code
	@hack/tools.sh golangci-lint
	.tools/bin/golangci-lint run ./...

test: control-plane ## Run all tests, on a real control plane, with the race detector
	go test -race -timeout 40m ./...

demo: build control-plane ## Show the three chores on a throwaway control plane
	@go build -o bin/demo ./hack/demo && exec bin/demo

dev: build control-plane ## Leave that control plane and Upkeep running, for your own kubectl
	@go build -o bin/demo ./hack/demo && exec bin/demo dev

control-plane:
	@hack/tools.sh etcd kube-apiserver kube-controller-manager kubectl
