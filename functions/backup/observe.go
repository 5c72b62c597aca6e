package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/kinds"
	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// An observation is what the namespaces of a pass share.
type observation struct {
	client    *kube.Client
	schedules []*run.Schedule
	cluster   clusterObservation
	followed  policy.Followed
	overrides override.All
	pvcs      kube.Gathered[run.PVC]
	peers     kube.Gathered[run.Peer]
	// kinds has a function for each kind, which gives all of its schedules their backups the first time that it is called.
	kinds map[schema.GroupVersionKind]func() error
}

// Observe reads all that it takes to decide for the schedules.
func Observe(ctx context.Context, env reconcile.Env, stored []run.StoredSchedule) ([]*run.Schedule, error) {
	o, err := observeWhole(ctx, env, stored)
	if err != nil {
		return nil, err
	}
	return o.schedules, nil
}

func observeWhole(ctx context.Context, env reconcile.Env, stored []run.StoredSchedule) (*observation, error) {
	namespaces := sets.New[string]()
	for _, s := range stored {
		namespaces.Insert(s.Object.Namespace)
	}
	var only string
	if namespaces.Len() == 1 {
		only, _ = namespaces.PopAny()
	}
	o, err := observeShared(ctx, env, stored, clusterObservation{}, only)
	if err != nil {
		return nil, err
	}
	o.awaitBackups(ctx, o.schedules)
	for _, s := range o.schedules {
		o.complete(s)
	}
	return o, nil
}

// observeShared reads what is built into the API server, in a number of requests that grows with pages.
// Other kinds are left to awaitBackups, since the server that has them may be slow, or down.
func observeShared(
	ctx context.Context, env reconcile.Env, stored []run.StoredSchedule, cluster clusterObservation, namespace string,
) (*observation, error) {
	o := &observation{client: env.Kube, cluster: cluster, kinds: map[schema.GroupVersionKind]func() error{}}
	byKind := map[schema.GroupVersionKind][]*kinds.Series{}
	var sources []policy.Source
	var withPVCs, withPeers []*kinds.Series
	for _, one := range stored {
		// The lists may be made ahead of the very pass in which a costly schedule is to be tried again.
		s := run.ParseTemplate(one, reconcile.NewBudget(one.Object, env.Now().Add(reconcile.LongestReadAhead)))
		o.schedules = append(o.schedules, s)
		if s.Invalid != nil || s.Budget.Err() != nil {
			continue
		}
		byKind[kinds.TemplateKind(&s.Spec)] = append(byKind[kinds.TemplateKind(&s.Spec)], &s.Series)
		sources = append(sources, policy.BackupSources(s.BackupSchedule)...)
		if s.SelectsPVCs() {
			withPVCs = append(withPVCs, &s.Series)
		}
		if s.NeedsPeers() {
			withPeers = append(withPeers, &s.Series)
		}
	}

	var err error
	if o.followed, err = policy.ReadFollowed(ctx, env.Kube, sources); err != nil {
		return nil, err
	}
	if o.overrides, err = override.Read(ctx, env, namespace); err != nil {
		return nil, err
	}
	placesOfPVCs := kinds.NamespacesOf(withPVCs)
	if cluster.needsPVCs() {
		placesOfPVCs = []kube.Query{{Namespace: namespace}}
	}
	o.pvcs = kube.Gather(ctx, env.Kube, kube.PVCs, placesOfPVCs, run.ReadPVC)
	o.peers = kube.Gather(ctx, env.Kube, policy.BackupSchedules, kinds.NamespacesOf(withPeers), run.ReadPeer)
	if err := cmp.Or(o.pvcs.Failure(kube.IsUnavailable), o.peers.Failure(kube.IsUnavailable)); err != nil {
		return nil, err
	}
	for name, schedules := range byKind {
		o.kinds[name] = sync.OnceValue(func() error { return kinds.Read(ctx, env.Kube, schedules) })
		if !schedules[0].IsOfServersOwnKind() {
			continue
		}
		if err := o.kinds[name](); kube.IsUnavailable(err) {
			return nil, err
		}
	}
	return o, nil
}

// awaitBackups returns when these schedules have their backups, or a ReadFault, and the workloads that they need.
func (o *observation) awaitBackups(ctx context.Context, schedules []*run.Schedule) {
	needed := sets.New[schema.GroupVersionKind]()
	for _, s := range schedules {
		needed.Insert(kinds.TemplateKind(&s.Spec))
	}
	needy := slices.DeleteFunc(slices.Clone(schedules), func(s *run.Schedule) bool { return len(s.Spec.NeedsAwake) == 0 })
	_ = kube.Each(o.client, needy, func(s *run.Schedule) error {
		observeNeeded(ctx, s, o.client)
		return nil
	})
	_ = kube.Each(o.client, needed.UnsortedList(), func(name schema.GroupVersionKind) error {
		if read, isWanted := o.kinds[name]; isWanted {
			return read()
		}
		return nil
	})
}

// complete does the part of observing that takes no request, but may take a schedule's budget.
func (o *observation) complete(s *run.Schedule) {
	s.Overrides = o.overrides.In(s.Namespace, override.Backup)
	if s.NeedsPeers() && s.Invalid == nil {
		s.Peers = o.peers.In(s.Namespace, "")
		s.NoteReadError(o.peers.Err(kube.Query{Namespace: s.Namespace}))
	}
	if s.Spec.ClaimSelector != nil && s.Invalid == nil {
		o.selectPVCs(s)
	} else if s.SelectsPVCs() && s.Invalid == nil {
		o.matchPVCsOfGroup(s)
	}
	s.ParseSlots(o.followed)
}

func (o *observation) selectPVCs(s *run.Schedule) {
	if s.Budget.Err() != nil {
		return
	}
	s.PVCs, s.OtherPVCs = nil, map[string]run.OtherPVC{}
	lastSuccess := map[string]time.Time{}
	for _, b := range s.Backups {
		if b.Outcome == retention.Succeeded {
			lastSuccess[b.PVC] = instant.Latest(lastSuccess[b.PVC], b.Started)
		}
	}
	matched := 0
	for _, c := range o.pvcs.In(s.Namespace, "") {
		isMatched := s.Budget.Matches(s.ClaimSelector, c.Labels)
		if isMatched {
			matched++
		}
		hasData := c.HasVolume || lastSuccess[c.Name].After(c.Created)
		if isMatched && hasData && !c.IsExcluded {
			s.PVCs = append(s.PVCs, c)
		} else {
			s.OtherPVCs[c.Name] = run.OtherPVC{PVC: c, IsMatched: isMatched}
		}
	}
	switch err := o.pvcs.FailureIn(s.Namespace); {
	case err != nil:
		s.NoteReadError(err)
	case matched == 0:
		message := "claimSelector matches no PersistentVolumeClaim, so nothing is backed up; correct it"
		s.SelectorFault = &reconcile.Health{Reason: "NoClaims", Message: message}
	case len(s.PVCs) == 0:
		message := fmt.Sprintf("nothing is backed up: each PersistentVolumeClaim that claimSelector matches "+
			`has never been bound, or has annotation %s: "false"`, v1alpha1.AnnotationBackup)
		s.SelectorFault = &reconcile.Health{Reason: "NoClaims", Message: message}
	case len(s.PVCs) > run.MaxPVCs:
		message := fmt.Sprintf("claimSelector matches %d claims, and the limit is %d; split the schedule",
			len(s.PVCs), run.MaxPVCs)
		s.SelectorFault = &reconcile.Health{Reason: "TooManyClaims", Message: message}
	}
}

// matchPVCsOfGroup only looks, since a group picks its PVCs by itself.
func (o *observation) matchPVCsOfGroup(s *run.Schedule) {
	s.OtherPVCs = map[string]run.OtherPVC{}
	var matchesAny bool
	for _, c := range o.pvcs.In(s.Namespace, "") {
		s.OtherPVCs[c.Name] = run.OtherPVC{PVC: c, IsMatched: s.Budget.Matches(s.ClaimSelector, c.Labels)}
		matchesAny = matchesAny || s.OtherPVCs[c.Name].IsMatched
	}
	if s.NoteReadError(o.pvcs.FailureIn(s.Namespace)); !matchesAny {
		message := "template.spec.source.selector matches no PersistentVolumeClaim, so nothing is backed up; correct it"
		s.SelectorFault = &reconcile.Health{Reason: "NoClaims", Message: message}
	}
}

// observeNeeded reads the workloads in a schedule's needsAwake.
func observeNeeded(ctx context.Context, s *run.Schedule, c *kube.Client) {
	s.Needed = kube.Map(c, s.Spec.NeedsAwake, func(ref v1alpha1.WorkloadRef) run.NeededWorkload {
		kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
		var object *fieldpath.Object
		resource, err := c.Discover(ctx, kind.WithVersion(""), "")
		if err == nil {
			err = policy.CheckPlural(resource, ref.Resource)
		}
		if err == nil {
			object, err = kube.Find[fieldpath.Object](ctx, c, resource.Ref(s.Namespace, ref.Name))
		}
		needed := run.NeededWorkload{Err: err, IsMissing: err == nil || errors.Is(err, kube.ErrNotInstalled)}
		if object != nil {
			needed = run.ReadNeeded(kind, object)
		}
		needed.Name = ref.Kind + " " + ref.Name
		return needed
	})
}
