// Package importer turns other tools' schedules into policies that mean the same, and never delete more.
// Whatever it cannot carry over, it names.
package importer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/cli/validate"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/wording"
)

// A format is a kind of which each object becomes one policy.
type format struct {
	kube.Resource
	// convert returns the policy without its name.
	convert func(*conversion) (policy.Policy, error)
}

var (
	sleepInfos = kube.Resource{Group: "kube-green.com", Version: "v1alpha1", Kind: "SleepInfo", Plural: "sleepinfos"}

	formats = []format{
		{sleepInfos, convertSleepInfo},
		{other("autoscaling.alibabacloud.com/v1beta1", "CronHorizontalPodAutoscaler"), convertCronHPA},
		{other("apps.nebula-graph.io/v1alpha1", "NebulaCronBackup"), convertNebula},
		{other("velero.io/v1", "Schedule"), convertVelero},
		{other("snapscheduler.backube/v1", "SnapshotSchedule"), convertSnapshotSchedule},
		{other("postgresql.cnpg.io/v1", "ScheduledBackup"), convertScheduledBackup},
	}
)

// other returns a namespaced kind with a regular plural.
func other(apiVersion, kind string) kube.Resource {
	name := schema.FromAPIVersionAndKind(apiVersion, kind)
	return kube.Resource{Group: name.Group, Version: name.Version, Kind: kind, Plural: strings.ToLower(wording.Plural(kind))}
}

// Interest picks the documents of a folder that seem to be an old tool's.
var Interest = manifest.Interest{
	Words: []string{
		"kube-green.com/", "autoscaling.alibabacloud.com/", "nebulacronbackup", "velero.io/v1", "snapscheduler.backube/",
		"scheduledbackup", "downscaler/", "janitor/", "jmespath",
	},
	KindOf: kindOfBareRules,
}

// Sources are what there is to convert.
type Sources struct {
	Objects []*manifest.Object
	// Cluster is nil if they come from files.
	Cluster *Cluster
	// Zone is that in which the old controllers run, if the user has named it.
	Zone string
	Now  time.Time
}

// A Result is all that comes of the sources.
type Result struct {
	Policies []*manifest.Object
	Warnings []string
	// Proofs name the policies that agree with their old tool. Those that do not have a warning.
	Proofs []string
	// LeftOut has an error for each object or rule that has no policy, and should have.
	LeftOut []error
	// Unused counts the objects that are none of an old tool's business.
	Unused int
	// Switch is how to go from the old tools to the policies.
	Switch Switch
}

// An importer is the work on all the sources.
type importer struct {
	Sources
	Result
	used     sets.Set[*manifest.Object]
	byName   map[objectName]*manifest.Object
	imported map[objectName]importedPolicy
}

type objectName struct {
	schema.GroupKind
	namespace, name string
}

func nameOf(object *manifest.Object) objectName {
	return objectName{kindOf(object), object.GetNamespace(), object.GetName()}
}

func kindOf(object *manifest.Object) schema.GroupKind {
	return object.GroupVersionKind().GroupKind()
}

type importedPolicy struct {
	policy, source *manifest.Object
}

// Convert goes on past what it has to leave out.
func Convert(sources Sources) Result {
	in := &importer{
		Sources:  sources,
		used:     sets.New[*manifest.Object](),
		byName:   map[objectName]*manifest.Object{},
		imported: map[objectName]importedPolicy{},
	}
	if in.Cluster == nil {
		in.leaveOutMisnamed()
	}
	for _, object := range in.Objects {
		in.byName[nameOf(object)] = object
	}
	for _, object := range in.Objects {
		in.convertObject(object)
	}
	in.convertDownscaler()
	in.convertJanitor()
	in.warnOfTheRest()
	return in.Result
}

// find returns nil if the object is not among the sources.
func (in *importer) find(kind kube.Resource, namespace, name string) *manifest.Object {
	return in.byName[objectName{kind.GroupKind(), namespace, name}]
}

func (in *importer) convertObject(source *manifest.Object) {
	i := slices.IndexFunc(formats, func(f format) bool { return f.GroupKind() == kindOf(source) })
	if i < 0 {
		return
	}
	c := in.on(source)
	if blanks := validate.BlankSelectors(source); len(blanks) > 0 {
		c.leaveOut(errors.New(blanks[0]))
		return
	}
	converted, err := formats[i].convert(c)
	// A repeated key may be the cause of the converter's error, so it is the one to report.
	if err = cmp.Or(source.Repeated, err); err != nil {
		c.leaveOut(err)
		return
	}
	converted.SetNamespace(source.GetNamespace())
	converted.SetName(source.GetName())
	c.warnOfMetadata()
	if c.add(converted) {
		in.Switch.carryOver = append(in.Switch.carryOver, c.carryOver...)
		// Some own their backups, and a SleepInfo the Secret with its sizes.
		in.Switch.release = append(in.Switch.release, kubectl("delete", formats[i].Resource, source, "--cascade=orphan"))
	}
}

// add puts a policy into the result, or leaves its source out. It reports whether the result has the policy.
func (c *conversion) add(converted policy.Policy) bool {
	object, err := asValidObject(converted)
	if err != nil {
		c.leaveOut(err)
		return false
	}
	earlier, isTaken := c.imported[nameOf(object)]
	switch {
	case !isTaken:
		c.imported[nameOf(object)] = importedPolicy{policy: object, source: c.source}
		c.Policies = append(c.Policies, object)
		if c.meaning.times != nil {
			c.prove(object)
		}
	case !reflect.DeepEqual(earlier.policy.Object, object.Object):
		c.leaveOut(fmt.Errorf("its policy would replace that of %s; %s", earlier.source, wayOutOfClash(earlier.source, c.source)))
		return false
	}
	for _, advice := range validate.Advice(object, c.Now) {
		c.warn("%s", advice)
	}
	return true
}

func wayOutOfClash(first, second *manifest.Object) string {
	if folder := filepath.Dir(second.File); folder != filepath.Dir(first.File) {
		return "if they are for different clusters or namespaces, import each folder by itself, as with -f " + folder
	}
	if first.GetKind() != second.GetKind() {
		return "import the two kinds apart, and rename one policy"
	}
	return "if they are for different clusters, import each file by itself; or else rename one"
}

func asValidObject(converted policy.Policy) (*manifest.Object, error) {
	data, err := json.Marshal(converted)
	if err != nil {
		return nil, err
	}
	object := &manifest.Object{}
	if err := object.UnmarshalJSON(data); err != nil {
		return nil, err
	}
	if faults := validate.Faults(object); len(faults) > 0 {
		return nil, errors.New(strings.Join(faults, "; "))
	}
	return object, nil
}
