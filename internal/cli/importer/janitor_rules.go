package importer

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"upkeep.dev/upkeep/internal/cli/importer/janitor"
	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/kube"
)

// This file finds kube-janitor's rules, and the kinds that they name.

// bareRules stands in for the kind of a rules file, which has none.
const bareRules = "kube-janitor rules"

type janitorRules struct {
	Rules []janitor.Rule `json:"rules"`
}

func kindOfBareRules(document map[string]any) string {
	rules, _ := document["rules"].([]any)
	hasQuery := func(rule any) bool {
		fields, _ := rule.(map[string]any)
		return fields["jmespath"] != nil
	}
	if slices.ContainsFunc(rules, hasQuery) {
		return bareRules
	}
	return ""
}

// rulesFilesIn returns the keys of a ConfigMap that seem to hold rules, in order.
func rulesFilesIn(object *manifest.Object) []string {
	if kindOf(object) != kube.ConfigMaps.GroupKind() {
		return nil
	}
	files := textMap(object.Object, "data")
	maps.DeleteFunc(files, func(_, text string) bool { return !rulesForm.MatchString(text) || !strings.Contains(text, "jmespath") })
	return slices.Sorted(maps.Keys(files))
}

var rulesForm = regexp.MustCompile(`(?m)^[\s{"]*rules"?:`)

func holdsRules(object *manifest.Object) bool {
	return object.GetKind() == bareRules || len(rulesFilesIn(object)) > 0
}

// readRules is for an object that holdsRules.
func (c *conversion) readRules() ([]janitor.Rule, error) {
	document := maps.Clone(c.source.Object)
	delete(document, "kind")
	switch files := rulesFilesIn(c.source); {
	case c.source.Repeated != nil:
		return nil, c.source.Repeated
	case len(files) > 1:
		return nil, fmt.Errorf("kube-janitor reads one of %s; save that one as a file, and import it", strings.Join(files, " and "))
	case len(files) == 1:
		text := textMap(c.source.Object, "data")[files[0]]
		found, err := manifest.Read([]string{"-"}, strings.NewReader(text), Interest)
		if err != nil || len(found.Objects) != 1 || found.Objects[0].Repeated != nil {
			return nil, fmt.Errorf("its %s is not one valid list of rules; save it as a file, and import that to see why", files[0])
		}
		document = found.Objects[0].Object
		delete(document, "kind")
	}
	var decoded janitorRules
	err := c.decode(document, "the file", &decoded)
	return decoded.Rules, err
}

// usualKinds are those that rules can name without a cluster to ask.
var usualKinds = append([]kube.Resource{
	kube.Namespaces, kube.Pods, kube.Jobs, kube.PVCs, kube.Secrets, kube.ConfigMaps, kube.ReplicaSets,
	other("v1", "Service"), other("v1", "ServiceAccount"), other("policy/v1", "PodDisruptionBudget"),
	other("networking.k8s.io/v1", "Ingress"), other("networking.k8s.io/v1", "NetworkPolicy"),
	other("rbac.authorization.k8s.io/v1", "Role"), other("rbac.authorization.k8s.io/v1", "RoleBinding"),
}, workloadKinds...)

// kindsCalled returns the kinds that have a plural. kube-janitor takes all of them, whatever their group.
func (in *importer) kindsCalled(plural string) ([]kube.Resource, error) {
	known, advice := usualKinds, "is not a usual plural; --from-cluster can look it up"
	if in.Cluster != nil {
		known, advice = in.Cluster.expiring, "is not one that this cluster has"
	}
	if plural == "*" {
		return nil, errors.New(`its resources have "*", and Upkeep needs each kind named and granted`)
	}
	kinds := slices.DeleteFunc(slices.Clone(known), func(kind kube.Resource) bool { return kind.Plural != plural })
	if len(kinds) == 0 {
		return nil, fmt.Errorf("resource %.63q %s", plural, advice)
	}
	return kinds, nil
}
