package importer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"upkeep.dev/upkeep/internal/cli/importer/downscaler"
	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// A downscalerImport is the work on all downscaler/ annotations.
type downscalerImport struct {
	*importer
	controller controller
	defaults   downscaler.Defaults
	// defaultSchedule is that of the flags, or nil.
	defaultSchedule downscaler.Annotations
	// byDefault is what the cluster policy for that does. It has no targets if there is none.
	byDefault *sharedSchedule
	// schedules are those that have been worked out, by the hash of their annotations.
	schedules map[string]convertedSchedule
}

type convertedSchedule struct {
	downscaler.Schedule
	err error
}

// A downscaledNamespace is a namespace with its workloads. In files, its own object may be missing.
type downscaledNamespace struct {
	name      string
	object    *manifest.Object
	workloads []*manifest.Object
}

func downscalerAnnotations(object *manifest.Object) downscaler.Annotations {
	if object == nil {
		return nil
	}
	return annotationsFrom(downscaler.Prefix, object)
}

func (in *importer) convertDownscaler() {
	controllers := in.findControllers(downscalerImage)
	isAnnotated := func(object *manifest.Object) bool { return len(downscalerAnnotations(object)) > 0 }
	for _, object := range in.Objects {
		if len(withPrefix(downscaler.Prefix, textMap(object.Object, "spec", "template", "metadata", "annotations"))) > 0 {
			in.on(object).warn("the downscaler/ annotations of its pod template are not carried over")
		}
	}
	if len(controllers) == 0 && !slices.ContainsFunc(in.Objects, isAnnotated) {
		return
	}

	d := &downscalerImport{importer: in, schedules: map[string]convertedSchedule{}}
	d.controller = in.onlyController(controllers, "the downscaler",
		"a Namespace's annotations are taken to be for Deployments, with no default schedule")
	settings := d.controller.settings
	d.defaults = downscaler.Defaults{
		Zone:        cmp.Or(settings["default-timezone"], in.Zone),
		Week:        settings["default-weekframe"],
		Replicas:    settings["downtime-replicas"],
		GracePeriod: settings["grace-period"],
	}
	d.defaultSchedule = d.readDefaultSchedule()
	if err := d.checkFlags(); err != nil {
		in.on(d.controller.Object).leaveOut(err)
		return
	}
	d.byDefault = d.convertDefaultSchedule()
	for _, namespace := range d.groupByNamespace() {
		d.convertNamespace(namespace)
	}
}

func (d *downscalerImport) groupByNamespace() []*downscaledNamespace {
	byName := map[string]*downscaledNamespace{}
	named := func(name string) *downscaledNamespace {
		if byName[name] == nil {
			byName[name] = &downscaledNamespace{name: name}
		}
		return byName[name]
	}
	seen := map[objectName]*manifest.Object{}
	for _, object := range d.Objects {
		annotations := downscalerAnnotations(object)
		// In files, an object without annotations may be just the base that an overlay adds them to.
		if len(annotations) == 0 && d.Cluster == nil && !d.isExcludedByName(object) && !isScaledObject(object) {
			continue
		}
		// With one namespace, the controllers are read from the others too.
		if d.Cluster != nil && !d.Cluster.covers(object) {
			continue
		}
		if earlier := seen[nameOf(object)]; earlier != nil {
			if c := d.on(object); !maps.Equal(annotations, downscalerAnnotations(earlier)) {
				c.leaveOut(fmt.Errorf("its annotations differ from those of %s; %s", earlier, wayOutOfClash(earlier, object)))
			}
			continue
		}
		seen[nameOf(object)] = object
		if unknown := annotations.Unknown(); len(unknown) > 0 {
			d.on(object).warn("these annotations are not carried over: %s", strings.Join(unknown, ", "))
		}
		switch {
		case kindOf(object) == kube.Namespaces.GroupKind():
			named(object.GetName()).object = object
		case workloadKindOf(object).Kind != "":
			namespace := named(object.GetNamespace())
			namespace.workloads = append(namespace.workloads, object)
		case annotations.HaveASetting():
			d.on(object).leaveOut(errors.New("import takes no downscaler/ annotations from this kind"))
		}
	}
	if unplaced := byName[""]; unplaced != nil && len(byName) > 1 {
		d.Warnings = append(d.Warnings, "workloads that name no namespace are converted without their Namespace's annotations, "+
			"and its policy does not except them; import the output of kustomize build")
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *downscaledNamespace) int { return cmp.Compare(a.name, b.name) })
}

// scheduleOf converts each set of annotations once, however many workloads have it.
func (d *downscalerImport) scheduleOf(annotations downscaler.Annotations) (downscaler.Schedule, error) {
	key := policy.Hash(annotations)
	known, isKnown := d.schedules[key]
	if !isKnown {
		known.Schedule, known.err = downscaler.Convert(annotations, d.defaults, d.Now)
		// Each policy with this schedule is compared with it, and the minutes are walked only once.
		from, turns := d.Now.Truncate(time.Minute), known.Turns
		walked := sync.OnceValue(func() []time.Time { return turns(from, from.Add(proofLength)) })
		known.Turns = func(_, _ time.Time) []time.Time { return walked() }
		d.schedules[key] = known
	}
	return known.Schedule, known.err
}
