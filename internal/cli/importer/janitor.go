package importer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/importer/janitor"
	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/duration"
)

// A janitorImport is the work on kube-janitor's rules and annotations.
type janitorImport struct {
	*importer
	controller controller
	// deployAnnotation is the one from which it counts ages, if it does not count from creation.
	deployAnnotation string
}

func asksJanitor(object *manifest.Object) bool {
	annotations := annotationsFrom("janitor/", object)
	return annotations["janitor/ttl"] != "" || annotations["janitor/expires"] != ""
}

func (in *importer) convertJanitor() {
	controllers := in.findControllers(janitorImage)
	sources := slices.DeleteFunc(slices.Clone(in.Objects), func(o *manifest.Object) bool { return !holdsRules(o) && !asksJanitor(o) })
	if len(sources) == 0 {
		return
	}
	j := &janitorImport{importer: in}
	j.controller = in.onlyController(controllers, "kube-janitor", "the policies take it to act in every namespace, on every kind")
	in.warnOfSettings(j.controller, "check the dry run with care", "dry-run", "resource-context-hook")
	for _, one := range controllers {
		j.deployAnnotation = cmp.Or(j.deployAnnotation, one.settings["deployment-time-annotation"])
	}
	for _, source := range sources {
		switch {
		case !holdsRules(source):
		case j.isMounted(source):
			j.convertRules(in.on(source))
		default:
			in.on(source).warn("its rules are not carried over, since %s does not mount it", j.controller)
		}
	}
	j.convertAnnotations(sources)
	if len(in.Switch.dryRuns) > 0 {
		in.Switch.janitors = controllers
		if in.Cluster != nil {
			in.Switch.onlyNamespace = in.Cluster.namespace
		}
		in.Warnings = append(in.Warnings, "the cleanup policies are dry runs, and need a grant for each kind. Unlike kube-janitor, "+
			"Upkeep gives notice, stops at maxDeletions, and lets an annotation only put a rule off: see docs/kinds/cleanuppolicy.md")
	}
}

// isMounted tells the rules in force from an old copy, or a tenant's. Without the controller, nothing can.
func (j *janitorImport) isMounted(rules *manifest.Object) bool {
	if j.controller.Object == nil || rules.GetKind() == bareRules {
		return true
	}
	return rules.GetNamespace() == j.controller.GetNamespace() && slices.Contains(mountedConfigMaps(j.controller.Object), rules.GetName())
}

func (j *janitorImport) convertRules(c *conversion) {
	rules, err := c.readRules()
	if err != nil {
		c.leaveOut(err)
		return
	}
	if j.controller.Object != nil && j.controller.settings["rules-file"] == "" {
		c.warn("kube-janitor has no --rules-file, so these rules may not be in force")
	}
	leaveOut := func(rule janitor.Rule, err error) {
		j.LeftOut = append(j.LeftOut, fmt.Errorf("%s: rule %q is left out: %w", c.source, rule.ID, err))
	}
	var kinds []kube.Resource
	for _, rule := range rules {
		if len(rule.Resources) == 0 {
			leaveOut(rule, errors.New("it names no resources"))
		}
		for _, plural := range rule.Resources {
			called, err := j.kindsCalled(plural)
			if err != nil && !strings.EqualFold(rule.TTL, "forever") {
				leaveOut(rule, err)
			}
			kinds = append(kinds, slices.DeleteFunc(called, func(kind kube.Resource) bool { return slices.Contains(kinds, kind) })...)
		}
	}
	for _, kind := range kinds {
		if !j.includes(kind) {
			c.warn("the rules for %s are not carried over, since kube-janitor's flags leave those out", kind.Plural)
			continue
		}
		if err := j.checkCountsFromDeploy(c, kind); err != nil {
			j.LeftOut = append(j.LeftOut, fmt.Errorf("%s: the rules for %s are left out: %w", c.source, kind.Plural, err))
			continue
		}
		policies := &kindPolicies{janitorImport: j, kind: kind}
		for _, outcome := range janitor.Convert(rules, kind.Plural, policies.store) {
			if outcome.LeftOut != nil {
				leaveOut(outcome.Rule, fmt.Errorf("for %s, %w", kind.Plural, outcome.LeftOut))
			}
			for _, warning := range outcome.Warnings {
				c.warn("rule %q: %s", outcome.Rule.ID, warning)
			}
		}
		for _, converted := range policies.all {
			j.addDryRun(c, converted)
		}
	}
}

// checkCountsFromDeploy fails for a kind whose age Upkeep would count from an earlier time than kube-janitor does.
func (j *janitorImport) checkCountsFromDeploy(c *conversion, kind kube.Resource) error {
	switch {
	case j.deployAnnotation == "":
	case kind.GroupKind() != kube.Namespaces.GroupKind():
		return fmt.Errorf("kube-janitor counts ages from annotation %s, and Upkeep, which counts from creation, would delete sooner",
			j.deployAnnotation)
	default:
		c.warn("maxIdle counts from a Namespace's last new workload or pod template, and not from annotation %s; "+
			"a deploy that changes neither no longer puts it off", j.deployAnnotation)
	}
	return nil
}

// longestTTL returns that of the Namespaces' janitor/ttl. That annotation counts from creation, and can only put maxIdle off.
func longestTTL(c *conversion, sources []*manifest.Object) v1alpha1.Duration {
	var longest time.Duration
	for _, source := range sources {
		ttl, err := duration.Parse(marksOf(source, "annotations")["janitor/ttl"])
		if err == nil && kindOf(source) == kube.Namespaces.GroupKind() {
			longest = max(longest, ttl)
		}
	}
	if longest == 0 {
		return ""
	}
	c.warn("every annotated Namespace gets the longest janitor/ttl that one has now, %s, as its maxIdle; "+
		"raise that before you give one a longer janitor/ttl", duration.Format(longest))
	return v1alpha1.Duration(duration.Format(longest))
}

func (j *janitorImport) includes(kind kube.Resource) bool {
	included := j.controller.list("include-resources", "all")
	isIncluded := slices.Contains(included, "all") || slices.Contains(included, kind.Plural)
	return isIncluded && !slices.Contains(j.controller.list("exclude-resources", "events,controllerrevisions"), kind.Plural)
}

// convertAnnotations gives each kind on which an annotation was found an entry with annotated.
func (j *janitorImport) convertAnnotations(sources []*manifest.Object) {
	seen := sets.New[schema.GroupKind]()
	for _, source := range sources {
		if !asksJanitor(source) {
			continue
		}
		c := j.on(source)
		if seen.Has(kindOf(source)) {
			continue
		}
		seen.Insert(kindOf(source))
		kind := j.resourceOf(source)
		if !j.includes(kind) {
			c.warn("janitor/ annotations on %s are not carried over, since kube-janitor's flags leave those out", kind.Plural)
			continue
		}
		if err := j.checkCountsFromDeploy(c, kind); err != nil {
			j.LeftOut = append(j.LeftOut, fmt.Errorf("the janitor/ annotations on %s are left out: %w", kind.Plural, err))
			continue
		}
		entry := j.newEntry(kind)
		entry.Annotated = true
		if j.deployAnnotation != "" {
			if entry.MaxIdle = longestTTL(c, sources); entry.MaxIdle == "" {
				j.LeftOut = append(j.LeftOut, errors.New("the janitor/ annotations on namespaces are left out: "+
					"none has a janitor/ttl to take as maxIdle, and a later one would count from creation"))
				continue
			}
		}
		converted := j.newPolicy("janitor-annotated-"+nameOfKind(kind), nil)
		if entry.MaxIdle != "" { // which takes a selector that is not empty
			converted.Spec.NamespaceSelector.MatchExpressions = append(converted.Spec.NamespaceSelector.MatchExpressions,
				metav1.LabelSelectorRequirement{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpExists})
		}
		converted.Spec.Resources = []v1alpha1.CleanupResource{entry}
		j.addDryRun(c, converted)
	}
}

func (j *janitorImport) resourceOf(object *manifest.Object) kube.Resource {
	known := usualKinds
	if j.Cluster != nil {
		known = j.Cluster.expiring
	}
	if i := slices.IndexFunc(known, func(kind kube.Resource) bool { return kind.GroupKind() == kindOf(object) }); i >= 0 {
		return known[i]
	}
	return other(object.GetAPIVersion(), object.GetKind())
}
