package chaos

import (
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/harness"
)

// This file has the objects that expire by age, and finished Pods.

const (
	maxAge = 4 * time.Second
	notice = 2 * time.Second
	// Two ConfigMaps with this prefix are due in each of two namespaces, which together is past their maxDeletions.
	crowdPrefix = "crowd-"
)

var configMaps = kube.Resource{Version: "v1", Kind: "ConfigMap", Plural: "configmaps"}

func (s *simulation) createExpiryPolicies() {
	s.Policy("CleanupPolicy", "age", `resources: [
  {apiVersion: v1, kind: ConfigMap, namePattern: "aged-*", maxAge: %s, notice: %s, maxDeletions: 1000},
  {apiVersion: v1, kind: Pod, failed: {ttl: %s}}]`, maxAge, notice, ttl)
	for _, b := range []*harness.Bed{s.Bed, s.environment.Bed} {
		for i := range 2 {
			b.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s%d, annotations: {janitor/expires: "2020-01-01"}}}`, crowdPrefix, i)
		}
	}
	s.Policy("ClusterCleanupPolicy", s.NS, `
  namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [%s, %s]}]},
  resources: [{apiVersion: v1, kind: ConfigMap, annotated: true, namePattern: "%s*", notice: 1s, maxDeletions: 3}]`,
		s.NS, s.environment.NS, crowdPrefix)
}

func (s *simulation) createConfigMap(name string) {
	s.recordIfFailed(hub.Kube.Create(s.Ctx, configMaps, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: s.NS, Name: name}}))
	s.sendChangeEvent(configMaps, name)
}

func (s *simulation) createPod(name string, phase corev1.PodPhase) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.NS, Name: name}}
	pod.Spec.Containers = []corev1.Container{{Name: "main", Image: "busybox"}}
	s.recordIfFailed(hub.Kube.Create(s.Ctx, kube.Pods, pod))
	s.patch(hub, kube.Pods.Of(pod).Sub("status"),
		`{"status": {"phase": %q, "conditions": [{"type": "Ready", "status": "False", "lastTransitionTime": %q}]}}`,
		phase, instant.Format(time.Now()))
	s.sendChangeEvent(kube.Pods, name)
}

// find returns nil for an object that is not there.
func find[T any](s *simulation, ref kube.Ref) *T {
	object, err := kube.Find[T](s.Ctx, hub.Kube, ref)
	s.recordIfFailed(err)
	return object
}

// judgeAnnouncement notes when each object's notice began.
func (f *faultInjector) judgeAnnouncement(ref kube.Ref, now time.Time, send sendFunc) {
	before := find[kube.Metadata](f.simulation, ref)
	if !send() {
		return
	}
	after := find[kube.Metadata](f.simulation, ref)
	_, isSealed := after.Labels[v1alpha1.LabelAnnounced]
	switch {
	case after.ResourceVersion == before.ResourceVersion:
	case after.Annotations[v1alpha1.AnnotationDeletingAt] == "":
		delete(f.noticeBegan, after.UID)
		f.count("work: announcement withdrawn")
	case strings.HasPrefix(ref.Name, crowdPrefix):
		f.recordViolation("%s was announced, though more are due than maxDeletions", ref)
	case isSealed:
		f.count("work: deletion announced")
		if f.oneIn(8) && !f.isInUse(ref.Name) {
			f.useConfigMap(ref.Name)
		}
	case f.clockAhead > 0:
		// This copy has the server's time only from the whole seconds in replies, some of which were delayed.
		f.noticeBegan[after.UID] = now.Add(-5 * time.Second)
	default:
		f.noticeBegan[after.UID] = now
	}
}

// useConfigMap has a workload of the same name mount it, while it has no pod.
func (s *simulation) useConfigMap(name string) {
	var user appsv1.ReplicaSet
	s.recordIfFailed(yaml.Unmarshal(fmt.Appendf(nil, `
metadata: {namespace: %s, name: %s}
spec:
  replicas: 0
  selector: {matchLabels: {a: b}}
  template:
    metadata: {labels: {a: b}}
    spec: {containers: [{name: main, image: busybox}], volumes: [{name: config, configMap: {name: %[2]s}}]}`, s.NS, name), &user))
	s.recordIfFailed(hub.Kube.Create(s.Ctx, kube.ReplicaSets, &user))
	s.count("race: ConfigMap taken into use")
}

func (s *simulation) isInUse(configMap string) bool {
	return find[kube.Metadata](s, s.Ref(kube.ReplicaSets, configMap)) != nil
}

// maybeChangeConfigMap may replace, extend or mark one between Upkeep's read and its delete.
func (s *simulation) maybeChangeConfigMap(object *kube.Metadata) {
	ref := configMaps.Of(object)
	switch s.intN(8) {
	case 0:
		s.recordIfFailed(hub.Kube.Delete(s.Ctx, ref, kube.VersionOf(object), metav1.DeletePropagationBackground))
		s.createConfigMap(object.Name)
		s.count("race: ConfigMap replaced")
	case 1:
		s.patch(hub, ref, `{"metadata": {"annotations": {"upkeep.dev/expires": %q}}}`, instant.Format(time.Now().Add(2*maxAge)))
		s.count("race: ConfigMap extended")
	case 2:
		s.patch(hub, ref, `{"metadata": {"labels": {"upkeep.dev/keep": "true"}}}`)
		s.count("race: ConfigMap marked")
	}
}

// judgeExpiry judges a deletion by the object as it was just before.
func (s *simulation) judgeExpiry(ref kube.Ref, now time.Time, send sendFunc) {
	object := find[kube.Metadata](s, ref)
	if object != nil && ref.Namespace == s.NS && !s.faultsStopped.Load() {
		s.maybeChangeConfigMap(object)
		object = find[kube.Metadata](s, ref)
	}
	if !send() {
		return
	}
	extendedTo, _ := time.Parse(time.RFC3339, object.Annotations[v1alpha1.AnnotationExpires])
	deletingAt, _ := time.Parse(time.RFC3339, object.Annotations[v1alpha1.AnnotationDeletingAt])
	noticeBegan, isAnnounced := s.noticeBegan[object.UID]
	for fault, isSo := range map[string]bool{
		"is marked":              policy.IsMarkedKeep(object),
		"is in use":              s.isInUse(ref.Name),
		"is past maxDeletions":   strings.HasPrefix(ref.Name, crowdPrefix),
		"is too young":           now.Before(object.CreationTimestamp.Add(maxAge)),
		"is extended":            now.Before(extendedTo),
		"is unannounced":         !isAnnounced || deletingAt.IsZero() || !s.hasWarningEvent(object),
		"has not had its notice": now.Before(deletingAt) || now.Before(noticeBegan.Add(notice)),
	} {
		if isSo {
			s.recordViolation("wrong deletion of %s at %v, which %s: %v, notice from %v", ref, now, fault, object.Annotations, noticeBegan)
		}
	}
	s.count("work: ConfigMap deleted")
}

func (s *simulation) hasWarningEvent(object *kube.Metadata) bool {
	query := kube.Query{Namespace: object.Namespace, Fields: "type=Warning,involvedObject.uid=" + string(object.UID)}
	events, err := kube.All[corev1.Event](s.Ctx, hub.Kube, kube.Events, query)
	s.recordIfFailed(err)
	return len(events) > 0
}

func (s *simulation) judgePodDeletion(name string, now time.Time, send sendFunc) {
	ref := s.Ref(kube.Pods, name)
	pod := find[corev1.Pod](s, ref)
	if pod != nil && s.oneIn(6) && !s.faultsStopped.Load() {
		s.recordIfFailed(hub.Kube.Delete(s.Ctx, ref, kube.VersionOf(pod), metav1.DeletePropagationBackground))
		s.createPod(name, corev1.PodRunning)
		s.count("race: Pod replaced")
		pod = find[corev1.Pod](s, ref)
	}
	if !send() {
		return
	}
	if pod.Status.Phase != corev1.PodFailed || now.Before(pod.Status.Conditions[0].LastTransitionTime.Add(ttl)) {
		s.recordViolation("wrong deletion of %s at %v, with status %v", ref, now, pod.Status)
	}
	s.count("work: Pod deleted")
}

// checkExpiredObjectsAreGone runs one more heartbeat, when the notice that the last ones gave has run out.
func (s *simulation) checkExpiredObjectsAreGone(now time.Time) {
	runHeartbeat(s.newJudgedRigs(now)[1:2], now)
	left, err := kube.All[kube.Metadata](s.Ctx, hub.Kube, configMaps, kube.Query{Namespace: s.NS})
	s.Must(err)
	for _, object := range left {
		mayStay := policy.IsMarkedKeep(object) || strings.HasPrefix(object.Name, crowdPrefix) || s.isInUse(object.Name)
		s.Equal("whether cleanup missed "+object.Name, mayStay, true)
		s.Equal("the announcement of "+object.Name, object.Annotations[v1alpha1.AnnotationDeletingAt], "")
	}
	pods, err := kube.All[corev1.Pod](s.Ctx, hub.Kube, kube.Pods, kube.Query{Namespace: s.NS})
	s.Must(err)
	s.Equal("whether cleanup missed a Pod",
		slices.ContainsFunc(pods, func(p *corev1.Pod) bool { return p.Status.Phase == corev1.PodFailed }), false)
	s.Contains(s.Ready(policy.ClusterCleanupPolicies, s.NS), "False TooMany: 4 ConfigMaps")
}

func (s *simulation) createExpiringObjects(tick int) {
	if tick%2 == 1 {
		s.createConfigMap(fmt.Sprint("aged-", tick))
	}
	if tick%4 == 0 {
		s.createPod(fmt.Sprint("evicted-", tick), corev1.PodFailed)
	}
}
