package backup

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"knative.dev/pkg/kmap"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// maxRetries is the schema's limit on spec.retries.
const maxRetries = 20

// An identity is what a backup's name is made from.
type identity struct {
	slot   time.Time
	retry  int32
	volume string
}

type state int

const (
	running state = iota
	succeeded
	failed
)

// backup is what deciding needs of one, whatever its kind.
type backup struct {
	identity
	name    string
	version kube.Version

	state             state
	cause             string
	started, finished time.Time
	expires           time.Time
	overdue           bool // it is running past its timeout, which decide finds
	doubtful          bool // it may be a success that no longer reads as one
	overtaken         bool // a later one of its volume was started

	keep      bool
	deleting  bool
	deletedAt time.Time
	abandoned bool   // its deletion began, and nothing is going on with it
	stuck     string // why its deletion failed
	owners    []metav1.OwnerReference
	id, base  string
	snapshots string
}

func (b *backup) failed() bool { return b.state == failed || b.overdue }

// name is <schedule>-<slot>, then the retry and the claim. Where that is too long, a hash stands for what is cut.
func (p *plan) name(id identity) string {
	slot, tail := "-"+id.slot.UTC().Format(v1alpha1.SlotLayout), ""
	if id.retry > 0 {
		tail = fmt.Sprintf("-retry%d", id.retry)
	}
	if id.volume != "" {
		tail += "-" + id.volume
	}
	name := p.Name + slot + tail
	if len(name) <= p.kind.nameLimit {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	tail = fmt.Sprintf("%s-%x", slot, sum[:5])
	return strings.TrimRight(p.Name[:min(len(p.Name), p.kind.nameLimit-len(tail))], "-.") + tail
}

// identify reports whether the schedule made an object. The label is not enough,
// since a copy of a backup has it too: the name must be one that we would give.
func (p *plan) identify(o *object) (identity, bool) {
	if o.Labels[v1alpha1.LabelSchedule] != policy.ScheduleLabel(p.Name) || p.kind.shared && o.Labels[v1alpha1.LabelCluster] != p.cluster {
		return identity{}, false
	}
	slots := []string{o.Labels[v1alpha1.LabelSlot]}
	for _, m := range slotInName.FindAllStringSubmatch(o.Name, -1) {
		slots = append(slots, m[1])
	}
	claim := field(".spec.source.persistentVolumeClaimName").text(o.fields)
	for _, text := range slots {
		slot, err := time.Parse(v1alpha1.SlotLayout, text)
		for retry := int32(0); err == nil && retry <= maxRetries; retry++ {
			for _, id := range []identity{{slot, retry, ""}, {slot, retry, claim}} {
				if p.name(id) == o.Name {
					return id, true
				}
			}
		}
	}
	return identity{}, false
}

// read judges an object, and returns false for one that the schedule did not make.
func (p *plan) read(o *object) (*backup, bool) {
	id, ours := p.identify(o)
	if !ours {
		return nil, false
	}
	k := p.kind
	b := &backup{
		identity: id, name: o.Name, version: kube.VersionOf(o), started: id.slot, keep: policy.IsMarkedKeep(o), owners: o.OwnerReferences,
		deletedAt: instant.OrZero(o.DeletionTimestamp), id: k.id.text(o.fields), base: k.base.text(o.fields),
	}
	b.abandoned = k.shared && veleroDeleting.holds(o) // unless a request is found
	b.deleting = !b.deletedAt.IsZero() || b.abandoned
	if started, err := time.Parse(time.RFC3339, o.Annotations[v1alpha1.AnnotationStarted]); err == nil {
		b.started = started.UTC()
	}
	b.expires, _ = time.Parse(time.RFC3339, k.expires.text(o.fields))
	if k.snapshots != nil {
		b.snapshots = k.snapshots(o)
	}
	if k.succeeded.holds(o) {
		finished, _ := time.Parse(time.RFC3339, k.finished.text(o.fields))
		b.state, b.finished = succeeded, instant.Latest(b.started, finished).UTC()
	} else if b.cause = k.cause.text(o.fields); k.failed.holds(o) {
		b.state = failed
	}
	return b, true
}

func newestFirst(a, b *backup) int {
	return cmp.Or(b.slot.Compare(a.slot), cmp.Compare(b.retry, a.retry), cmp.Compare(a.name, b.name))
}

// build returns the object to create.
func (p *plan) build(id identity, now time.Time) *unstructured.Unstructured {
	t, spec := p.Spec.Template, p.templateSpec()
	if p.kind.prepare != nil {
		p.kind.prepare(spec, p)
	}
	if id.volume != "" {
		spec["source"] = map[string]any{"persistentVolumeClaimName": id.volume}
	}
	o := &unstructured.Unstructured{Object: map[string]any{"apiVersion": t.APIVersion, "kind": t.Kind}}
	if len(spec) > 0 || len(t.Spec.Raw) > 0 {
		o.Object["spec"] = spec
	}
	o.SetNamespace(p.Namespace)
	o.SetName(p.name(id))
	own := map[string]string{v1alpha1.LabelSchedule: policy.ScheduleLabel(p.Name), v1alpha1.LabelSlot: id.slot.UTC().Format(v1alpha1.SlotLayout)}
	if p.kind.shared {
		own[v1alpha1.LabelCluster] = p.cluster
	}
	o.SetLabels(kmap.Union(t.Metadata.Labels, own))
	o.SetAnnotations(kmap.Union(t.Metadata.Annotations, map[string]string{v1alpha1.AnnotationStarted: instant.Format(now)}))
	if p.Spec.DeletionPolicy == v1alpha1.DeletionDelete && !policy.IsMarkedKeep(o) {
		o.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: p.APIVersion, Kind: p.Kind, Name: p.Name, UID: p.UID}})
	}
	return o
}
