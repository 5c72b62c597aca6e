.DEFAULT_GOAL := help
.PHONY: help build generate lint unit test test-raced test-rest test-oldest demo demo-spread dev bench chaos fuzz
.PHONY: image install deploy dist snapshot control-plane

INSTALL ?= knative
DIST ?= dist
NAMESPACE = upkeep-system
VALUES =
OLDEST = 1.32.3
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
STAMP = -X upkeep.dev/upkeep/internal/cli.version=$(VERSION)
# Without gRPC's debug pages, the linker can drop unused methods: a fifth of the binary, and of its memory.
# .ko.yaml and .goreleaser.yaml repeat these tags and the stamp.
TAGS = grpcnotrace
PACKAGE = upkeep-$(VERSION)-$(shell go env GOOS)-$(shell go env GOARCH)
CONTROLLER_GEN := go tool -modfile=hack/tools/go.mod controller-gen
NEED_REPO = test -n "$(REPO)" || { echo "set REPO to the repository to push to" >&2; exit 2; }
# This prints the image's reference, which ends in its digest.
PUSH_IMAGE = KO_DOCKER_REPO=$(REPO) VERSION=$(VERSION) .tools/bin/ko build --bare --tags $(VERSION) ./cmd/upkeep

help: ## List the targets
	@awk -F':.*## ' '/^[a-z-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/upkeep
	go build -tags $(TAGS) -ldflags '$(STAMP)' -o bin/upkeep ./cmd/upkeep
	@ln -sf upkeep bin/kubectl-upkeep

generate: ## Regenerate the CRDs, their JSON Schemas, the roles, the guards' tables, the deep-copy code and the chart's copies
	$(CONTROLLER_GEN) object crd:allowDangerousTypes=true paths=./api/... output:crd:dir=config/crd
	go run ./hack/catalog
	for f in scale cleanup backup; do \
	  $(CONTROLLER_GEN) rbac:roleName=upkeep-$$f,fileName=role-$$f.yaml paths=./functions/$$f output:rbac:dir=config/rbac || exit; \
	done
	$(CONTROLLER_GEN) rbac:roleName=upkeep-spread paths=./functions/spread output:rbac:dir=config/spread/base
	go run ./hack/schemas
	hack/chart-files.sh

# The linter's cache holds absolute paths. One that is shared with another checkout reports that one's files.
lint: ## Lint the code, the release's configuration, the workflows and the chart
	@hack/tools.sh golangci-lint goreleaser actionlint helm
	GOLANGCI_LINT_CACHE=$(CURDIR)/bin/lint-cache .tools/bin/golangci-lint run ./...
	.tools/bin/goreleaser check
	.tools/bin/actionlint
	.tools/bin/helm lint --strict charts/upkeep

unit: ## Run the tests that need no control plane
	go test $$(go list ./... | grep -v /test/)

# The race detector is for the packages that run Upkeep's goroutines in process. It would only slow the others.
RACED = ./test/functions ./test/isolation ./test/spread ./test/page ./internal/host/... ./internal/reconcile ./internal/kube ./internal/keyed

test-raced:
	go test -race -timeout 60m $(RACED)

test-rest:
	go test -timeout 60m $$(go list ./... | grep -vxF "$$(go list $(RACED))")

# Both halves run at once, since many tests mostly wait for a slot.
test: control-plane ## Run all tests, on real control planes
	@hack/tools.sh helm ko promtool
	@$(MAKE) --no-print-directory --jobs=2 --keep-going test-raced test-rest
	@[ -x .tools/bin/initdb ] || command -v initdb >/dev/null || \
	  echo "Skipped test/postgres, the drill of a real database: there is no PostgreSQL. Get it with: hack/tools.sh initdb"
	@{ command -v chromium || command -v chromium-browser || command -v google-chrome; } >/dev/null || \
	  echo "Skipped the tests of the page in a browser: there is no Chromium on PATH."

test-oldest: control-plane ## Run the install and admission tests on the oldest Kubernetes that Upkeep supports
	@hack/tools.sh helm
	@UPKEEP_TEST_KUBERNETES=$(OLDEST) hack/tools.sh kube-apiserver kube-controller-manager
	UPKEEP_TEST_KUBERNETES=$(OLDEST) go test -count=1 ./test/admission
	UPKEEP_TEST_KUBERNETES=$(OLDEST) go test -count=1 ./test/functions -run 'EmptyMatchLabels|BlankValue'
	UPKEEP_TEST_KUBERNETES=$(OLDEST) go test -count=1 ./test/e2e -run 'TestThePackage|TestEveryPod'
	UPKEEP_TEST_KUBERNETES=$(OLDEST) go test -count=1 ./test/install -run 'TestTheChartInEachMode'

demo: build control-plane ## Show the three chores, and two restore drills, on a throwaway control plane
	@go build -o bin/demo ./hack/demo && exec bin/demo

demo-spread: build control-plane ## Show one Job running across two member clusters
	@go build -o bin/demo ./hack/demo && exec bin/demo spread

dev: build control-plane ## Leave a sample cluster and Upkeep running, with its page
	@go build -o bin/demo ./hack/demo && exec bin/demo dev

bench: build control-plane ## Measure Upkeep beside its baselines: make bench [PARTS=all | PARTS="scale cleanup"]
	@go build -o bin/bench ./hack/bench && exec bin/bench $(PARTS)

chaos: control-plane ## Run the fault suite at length: make chaos [SEED=1] [FAULTS=5000]
	go test -count=1 -timeout 0 -v ./test/chaos -seed $(or $(SEED),$$(date +%s)) -faults $(or $(FAULTS),5000)

fuzz: ## Fuzz each parser: make fuzz [TIME=20s]
	@grep -ro --include='*_test.go' '^func Fuzz[A-Za-z]*' functions internal | while IFS=': ' read -r file _ name; do \
	  echo "$$name in $${file%/*}" && go test "./$${file%/*}" -run '^$$' -fuzz "^$$name$$" -fuzztime $(or $(TIME),20s) || exit; \
	done

image: ## Build and push a multi-arch image: make image REPO=registry.example.com/upkeep
	@$(NEED_REPO)
	@hack/tools.sh ko
	$(PUSH_IMAGE)

# The chart gets the digest too, because two builds of a changed checkout share a tag and the pods would not restart.
install: $(VALUES) ## Push the image and install the chart with it: make install REPO=... [NAMESPACE=...] [VALUES=file]
	@$(NEED_REPO)
	@hack/tools.sh ko helm
	image=$$($(PUSH_IMAGE)) && \
	.tools/bin/helm upgrade --install upkeep charts/upkeep --create-namespace --namespace $(NAMESPACE) \
	  --reset-then-reuse-values $(addprefix --values ,$(VALUES)) $(HELM_FLAGS) \
	  --set-string "image.repository=$(REPO),image.tag=$(VERSION),image.digest=$${image##*@}"

deploy: ## Install without Helm: make deploy IMAGE=... [INSTALL=knative|eventing|standalone] [WITH="spread pings-only"]
	@hack/tools.sh kubectl
	PATH="$$PATH:$(CURDIR)/.tools/bin" config/deploy.sh "$(INSTALL)" "$(IMAGE)" "$(WITH)"

dist: ## Package the binary with its chart, manifests, examples and docs in dist/
	rm -rf $(DIST)/$(PACKAGE) && mkdir -p $(DIST)/$(PACKAGE)
	CGO_ENABLED=0 go build -trimpath -tags $(TAGS) -ldflags '-s -w $(STAMP)' -o $(DIST)/$(PACKAGE)/upkeep ./cmd/upkeep
	ln -s upkeep $(DIST)/$(PACKAGE)/kubectl-upkeep
	cp -R charts config triggers examples docs README.md CHANGELOG.md LICENSE $(DIST)/$(PACKAGE)
	tar -C $(DIST) -czf $(DIST)/$(PACKAGE).tar.gz $(PACKAGE) && rm -r $(DIST)/$(PACKAGE)

snapshot: ## Build a release's archives, checksums and krew manifest in dist/release, and publish nothing
	@hack/tools.sh goreleaser
	.tools/bin/goreleaser release --snapshot --clean

control-plane:
	@hack/tools.sh etcd kube-apiserver kube-controller-manager kubectl
