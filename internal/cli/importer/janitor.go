package importer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/importer/janitor"
	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/kube"
)

// A janitorImport is the work on kube-janitor's rules and annotations.
type janitorImport struct {
	*importer
	controller controller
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
		if annotation := one.settings["deployment-time-annotation"]; annotation != "" {
			in.used.Insert(sources...)
			in.on(one.Object).leaveOut(fmt.Errorf("with all its rules and annotations: it counts ages from %s, "+
				"and Upkeep, which counts from creation, would delete sooner", annotation))
			return
		}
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
			"Upkeep gives notice, stops at maxDeletions, and lets an annotation only put a rule off: see docs/expiry.md")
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
		entry := j.newEntry(kind)
		entry.Annotated = true
		converted := j.newPolicy("janitor-annotated-"+nameOfKind(kind), nil)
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
