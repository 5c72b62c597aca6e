package importer

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	jmespath "github.com/jmespath/go-jmespath"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"upkeep.dev/upkeep/functions/cleanup/verdict"
	"upkeep.dev/upkeep/internal/cli/importer/janitor"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/duration"
)

func randomQuery(random *rand.Rand, depth int) string {
	if depth > 0 && random.IntN(2) == 0 {
		form := pick(random, "%s && %s", "%s || %s", "(%s) && (%s)", "!(%s) && %s", "%s || !(%s)")
		return fmt.Sprintf(form, randomQuery(random, depth-1), randomQuery(random, depth-1))
	}
	return pick(random,
		"starts_with(metadata.name, 'pr-')", "starts_with(metadata.name,'pr-1')", "ends_with(metadata.name, '-tmp')",
		"contains(metadata.name, 'db')", "contains(metadata.name, '*')", "metadata.name == 'web'", "metadata.name != 'web'",
		"metadata.labels.env == 'dev'", "metadata.labels.env != 'prod'", "metadata.labels.env == `\"prod\"`",
		`metadata.labels."example.com/keep"`, `!(metadata.labels."example.com/keep")`, "!metadata.labels.env",
		"metadata.namespace == 'a'", "metadata.namespace == 'kube-system'", "spec.replicas == `0`", "`true`")
}

// everyObject has each mix of the names, namespaces and labels that the queries ask about.
func everyObject(kind kube.Resource) (all []*metav1.PartialObjectMetadata) {
	namespaces := []string{"a", "b", "kube-system"}
	if kind.ClusterScoped {
		namespaces = []string{""}
	}
	for _, name := range []string{"web", "pr-1", "pr-2-db", "db-tmp"} {
		for _, namespace := range namespaces {
			for _, env := range []labels.Set{{}, {"env": "dev"}, {"env": "prod"}} {
				for _, keep := range []labels.Set{{}, {"example.com/keep": ""}, {"example.com/keep": "yes"}} {
					object := &metav1.PartialObjectMetadata{}
					object.Name, object.Namespace, object.Labels = name, namespace, labels.Merge(env, keep)
					if kind.ClusterScoped {
						object.Labels["kubernetes.io/metadata.name"] = name
					}
					all = append(all, object)
				}
			}
		}
	}
	return all
}

// never is longer than any TTL.
const never = 1000 * duration.Day

// janitorTTL asks the JMESPath library, and takes the first rule that matches.
func janitorTTL(t *testing.T, rules []janitor.Rule, queries []*jmespath.JMESPath, object *metav1.PartialObjectMetadata) time.Duration {
	objectLabels := map[string]any{}
	for key, value := range object.Labels {
		objectLabels[key] = value
	}
	metadata := map[string]any{"name": object.Name, "labels": objectLabels}
	if object.Namespace != "" {
		metadata["namespace"] = object.Namespace
	}
	for i, rule := range rules {
		value, err := queries[i].Search(map[string]any{"metadata": metadata, "spec": map[string]any{"replicas": 0.0}})
		if err != nil {
			t.Fatal(err)
		}
		if value == nil || value == false || value == "" || object.Namespace == "kube-system" {
			continue
		}
		if ttl, _ := duration.Parse(rule.TTL); ttl > 0 {
			return ttl
		}
		return never
	}
	return never
}

// agesUnder returns the age at which each policy alone would delete the object.
func agesUnder(policies []*verdict.Policy, kind kube.Resource, object *metav1.PartialObjectMetadata) (ages []time.Duration) {
	namespace := object.Namespace
	if kind.ClusterScoped {
		namespace = object.Name
	}
	known := policy.NamespaceLabels{namespace: {"kubernetes.io/metadata.name": namespace}}
	for _, p := range policies {
		var longest time.Duration
		for _, entry := range p.Entries {
			if entry.Takes(kind.GroupKind(), object, namespace, known) {
				longest = max(longest, *entry.Age.MaxAge)
			}
		}
		if longest > 0 {
			ages = append(ages, longest)
		}
	}
	return ages
}

func TestImportedRulesNeverDeleteSooner(t *testing.T) {
	exact := 0
	const cases = 400
	for seed := range uint64(cases) {
		random := rand.New(rand.NewPCG(seed, 17))
		kind := pick(random, kube.Deployments, kube.Namespaces)
		var rules []janitor.Rule
		var queries []*jmespath.JMESPath
		for i := range 1 + random.IntN(3) {
			rules = append(rules, janitor.Rule{
				ID:        fmt.Sprint("r", i),
				Resources: []string{pick(random, kind.Plural, kind.Plural, kind.Plural, kind.Plural, "*")},
				JMESPath:  randomQuery(random, 2),
				TTL:       pick(random, "1h", "1h", "2d", "2d", "1w", "forever", "0s"),
			})
			queries = append(queries, jmespath.MustCompile(rules[i].JMESPath))
		}
		text, _ := json.Marshal(janitorRules{rules})
		result := convert(t, string(text))

		var policies []*verdict.Policy
		for _, object := range result.Policies {
			var imported policy.Cleanup
			if err := object.Into(&imported); err != nil || !imported.Spec.DryRun {
				t.Fatalf("seed %d: %s is no dry run: %v", seed, object, err)
			}
			policies = append(policies, verdict.Parse(policy.Stored[policy.Cleanup]{Object: &imported}, nil))
		}
		claimsToBeExact := len(result.LeftOut) == 0 && !strings.Contains(fmt.Sprint(result.Warnings), "the longer of the two")
		if claimsToBeExact && len(policies) > 0 {
			exact++
		}
		for _, object := range everyObject(kind) {
			theirs := janitorTTL(t, rules, queries, object)
			ages := agesUnder(policies, kind, object)
			isSooner := slices.ContainsFunc(ages, func(age time.Duration) bool { return age < theirs })
			isSame := len(ages) == 0 && theirs == never || len(ages) > 0 && slices.Max(ages) == theirs
			if isSooner || claimsToBeExact && !isSame {
				t.Fatalf("seed %d: %s/%s with %v goes after %v, and went after %v, under:\n%s\n%v",
					seed, object.Namespace, object.Name, object.Labels, ages, theirs, text, result.LeftOut)
			}
		}
	}
	if exact < cases/8 {
		t.Errorf("only %d of %d sets of rules were carried over whole", exact, cases)
	}
}
