package importer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/importer/downscaler"
	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/install"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// This file gives each schedule in a namespace one policy.

// mostTargets is the limit of a policy's spec.targets.
const mostTargets = 16

// leftToDefault tells the downscaler/exclude that the steps put on a Namespace from one that is to keep it awake.
const leftToDefault = "upkeep.dev/imported"

// A sharedSchedule is a policy's spec, with the workloads that it is for.
type sharedSchedule struct {
	spec      v1alpha1.ScaleScheduleSpec
	hash      string
	meaning   meaning
	workloads []*manifest.Object
}

func share(converted downscaler.Schedule) *sharedSchedule {
	times := func(from, until time.Time) ([]time.Time, error) { return converted.Turns(from, until), nil }
	if converted.IsPercent {
		times = nil // a warning says how the two differ
	}
	return &sharedSchedule{spec: converted.Spec, hash: policy.Hash(converted.Spec), meaning: meaning{times: times, takesTurns: true}}
}

func (d *downscalerImport) convertNamespace(n *downscaledNamespace) {
	if d.passesOverNamespace(n.name) {
		for _, object := range append(n.workloads, n.object) {
			if downscalerAnnotations(object).HaveASetting() {
				d.on(object).warn("its annotations are not carried over, since the downscaler's flags leave out its namespace")
			}
		}
		return
	}
	if n.object != nil && marksOf(n.object, "annotations")[leftToDefault] != "" {
		d.on(n.object).warn("an earlier import has left it to the default schedule's policy, so it gets none of its own")
		return
	}
	whole := d.scheduleOfNamespace(n)
	var own []*sharedSchedule
	excepted, spared := d.takeOutDriven(n, whole)
	for _, workload := range n.workloads {
		// A selector does not pick what a controller owns, and that controller would undo each resize.
		if owner := metav1.GetControllerOfNoCopy(workload); owner != nil {
			if whole.selects(workload) || downscalerAnnotations(workload).HaveASetting() {
				d.on(workload).warn("no policy takes it, since %s %s owns it", owner.Kind, owner.Name)
			}
			d.warnIfHeld(workload)
			continue
		}
		wanted := d.scheduleOfWorkload(workload, n)
		isSelected := whole.selects(workload)
		if isSelected && wanted.hash == whole.hash && !d.drivesOneExcludedByName(workload) {
			whole.workloads = append(whole.workloads, workload)
			continue
		}
		if isSelected {
			excepted = append(excepted, workload)
		}
		if len(wanted.spec.Rules) == 0 {
			if isSelected || downscalerAnnotations(workload).HaveASetting() {
				spared = append(spared, workload)
			}
			d.warnIfHeld(workload)
			continue
		}
		i := slices.IndexFunc(own, func(s *sharedSchedule) bool { return s.hash == wanted.hash && len(s.workloads) < mostTargets })
		if i < 0 {
			i, own = len(own), append(own, wanted)
		}
		own[i].add(workload)
	}

	if !downscalerAnnotations(n.object).HaveASetting() {
		d.leaveToDefault(n, whole.workloads)
	} else if len(whole.spec.Targets) > 0 {
		whole.except(excepted, d.excludedNames())
		if d.addPolicy(n.object, n.name, "downscaler", whole) {
			d.release(kube.Namespaces, n.object)
		}
	}
	d.spare(n, whole, spared)
	names := map[string]int{}
	for _, shared := range own {
		name := "downscaler-" + shared.workloads[0].GetName()
		if names[name]++; names[name] > 1 {
			name += "-" + strings.ToLower(shared.workloads[0].GetKind())
		}
		d.addPolicy(shared.workloads[0], n.name, name, shared)
	}
}

// leaveToDefault takes the workloads that the cluster policy selects from the downscaler.
func (d *downscalerImport) leaveToDefault(n *downscaledNamespace, workloads []*manifest.Object) {
	if d.Cluster == nil || len(workloads) == 0 {
		return
	}
	isNamed := d.Cluster.namespace != "" || len(d.controller.list("namespace", "")) > 0
	if policy.IsSystem(n.name, []string{install.DefaultHome}) && !isNamed {
		d.on(n.object).warn("the default schedule's policy skips it, as every cluster policy does, so its workloads no longer sleep")
	}
	for _, workload := range workloads {
		d.takeOver(workload)
	}
	d.release(kube.Namespaces, n.object, leftToDefault+"=true")
}

// scheduleOfNamespace is the default one, unless the Namespace has annotations. It has no targets if nothing sleeps.
func (d *downscalerImport) scheduleOfNamespace(n *downscaledNamespace) *sharedSchedule {
	if !downscalerAnnotations(n.object).HaveASetting() {
		return new(*d.byDefault)
	}
	annotations, _ := d.annotationsOfNamespace(n).Under(nil)
	return d.selectAll(d.on(n.object), d.withDefaultSchedule(n.object, annotations))
}

// selectAll returns the schedule of some annotations, with a target for each kind that the downscaler takes.
func (d *downscalerImport) selectAll(c *conversion, annotations downscaler.Annotations) *sharedSchedule {
	converted, err := d.scheduleOf(annotations)
	if err != nil {
		c.leaveOut(err)
	}
	whole := share(converted)
	if len(converted.Spec.Rules) == 0 {
		return whole
	}
	for _, warning := range converted.Warnings {
		c.warn("%s", warning)
	}
	for _, plural := range d.controller.list("include-resources", kube.Deployments.Plural) {
		i := slices.IndexFunc(workloadKinds, func(kind kube.Resource) bool { return kind.Plural == plural })
		if i < 0 || !hasPlainSize(workloadKinds[i], converted) {
			c.warn("its policy does not select %s", plural)
			continue
		}
		target := targetOf(workloadKinds[i])
		target.Selector = &metav1.LabelSelector{}
		target.Optional = true
		whole.spec.Targets = append(whole.spec.Targets, target)
	}
	return whole
}

// hasPlainSize reports whether the rules for a Deployment do to that kind what the downscaler does.
func hasPlainSize(kind kube.Resource, converted downscaler.Schedule) bool {
	onlySleeps := kind == kube.CronJobs || kind == kube.DaemonSets
	return (kind != kube.Autoscalers || converted.IsPercent) && (converted.Replicas == 0 || !onlySleeps)
}

// scheduleOfWorkload has no rules for one that never sleeps, or that is left out.
func (d *downscalerImport) scheduleOfWorkload(workload *manifest.Object, n *downscaledNamespace) *sharedSchedule {
	own := downscalerAnnotations(workload)
	if d.passesOver(workload) {
		if own.HaveASetting() {
			d.on(workload).warn("its annotations are not carried over, since the downscaler's flags leave it out")
		}
		return &sharedSchedule{}
	}
	merged, disputed := own.Under(d.annotationsOfNamespace(n))
	// If the default schedule is left out, so is all that has only that.
	if own.HaveASetting() || downscalerAnnotations(n.object).HaveASetting() || len(d.byDefault.spec.Targets) > 0 {
		merged = d.withDefaultSchedule(workload, merged)
	}
	converted, err := d.scheduleOf(merged)
	if err == nil {
		converted.Spec.Rules, err = rulesForKind(workloadKindOf(workload), converted)
	}
	// What follows from the Namespace alone has been said of that.
	if own.HaveASetting() {
		c := d.on(workload)
		if len(disputed) > 0 && !d.isGo() {
			c.warn("its own annotations replace its Namespace's %s, as in GoKubeDownscaler; kube-downscaler would go by that too",
				strings.Join(disputed, " and "))
		}
		if own.HaveForce() && !d.isGo() {
			c.warn("its force-uptime or force-downtime counts, as in GoKubeDownscaler; kube-downscaler reads those only on a Namespace")
		}
		for _, warning := range converted.Warnings {
			c.warn("%s", warning)
		}
		if err = cmp.Or(workload.Repeated, err); err != nil {
			c.leaveOut(err)
		}
	}
	if err != nil || len(converted.Spec.Rules) == 0 {
		return &sharedSchedule{}
	}
	return share(converted)
}

// rulesForKind does what a downscaler does: it moves an autoscaler's minimum, and stops what has no size.
func rulesForKind(kind kube.Resource, converted downscaler.Schedule) ([]v1alpha1.ScaleRule, error) {
	rules := slices.Clone(converted.Spec.Rules)
	if len(rules) == 0 || hasPlainSize(kind, converted) {
		return rules, nil
	}
	if converted.IsPercent {
		return nil, fmt.Errorf("a %s has no size to take a percentage of", kind.Kind)
	}
	if converted.Replicas == 0 {
		return nil, errors.New("an autoscaler's minimum cannot be 0; give it downscaler/downtime-replicas, or annotate its workload")
	}
	for i, rule := range rules {
		rules[i].MaxReplicas = nil
		switch {
		case rule.Restore:
		case kind == kube.Autoscalers:
			rules[i].MinReplicas = rule.MaxReplicas
		default:
			rules[i].Replicas = new(int32(0))
		}
	}
	return rules, nil
}

// selects reports whether the schedule has a selector for the workload's kind.
func (s *sharedSchedule) selects(workload *manifest.Object) bool {
	return s.selectsKind(workload.GetKind())
}

func (s *sharedSchedule) selectsKind(kind string) bool {
	return slices.ContainsFunc(s.spec.Targets, func(t v1alpha1.Target) bool { return t.Kind == kind && t.Selector != nil })
}

func (s *sharedSchedule) add(workload *manifest.Object) {
	target := targetOf(workloadKindOf(workload))
	target.Name = workload.GetName()
	s.spec.Targets = append(s.spec.Targets, target)
	s.workloads = append(s.workloads, workload)
}

// except leaves out some workloads, and some names whatever their kind.
func (s *sharedSchedule) except(workloads []*manifest.Object, names []string) {
	for i := range s.spec.Targets {
		target := &s.spec.Targets[i]
		excepted := sets.New(names...)
		for _, workload := range workloads {
			if workload.GetKind() == target.Kind {
				excepted.Insert(workload.GetName())
			}
		}
		for _, name := range sets.List(excepted) {
			target.Except = append(target.Except, v1alpha1.Exception{Name: name})
		}
	}
}

func (d *downscalerImport) addPolicy(source *manifest.Object, namespace, name string, shared *sharedSchedule) bool {
	converted := &v1alpha1.ScaleSchedule{TypeMeta: policy.ScaleSchedules.TypeMeta(), Spec: shared.spec}
	converted.Spec.DryRun = d.controller.isOn("dry-run")
	converted.Namespace = namespace
	converted.Name = fmt.Sprintf("%.253s", name)
	c := d.on(source)
	if c.meaning = shared.meaning; !c.add(converted) {
		for _, workload := range shared.workloads {
			if workload != source && downscalerAnnotations(workload).HaveASetting() {
				d.on(workload).leaveOut(fmt.Errorf("it shares the policy of %s", source))
			}
		}
		return false
	}
	if d.Cluster == nil {
		d.Warnings = append(d.Warnings, switchByDay)
		return true
	}
	for _, workload := range shared.workloads {
		d.takeOver(workload)
	}
	return true
}
