package chaos

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/testbed"
)

var objectPath = regexp.MustCompile(`/namespaces/([^/]+)/(\w+)(?:/([^/]+))?`)

// forward passes a request on. Before a write, a user may get in first; after it, the promises are checked.
func (s *storm) forward(c *testbed.Cluster, r *http.Request, body []byte, server http.Handler, ahead time.Duration) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	send := func() (stored bool) {
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		server.ServeHTTP(reply, r)
		return reply.Code/100 == 2
	}
	at := objectPath.FindStringSubmatch(r.URL.Path)
	if !testbed.IsWrite(r) || at == nil || at[1] != s.NS || r.URL.Query().Has("dryRun") {
		send()
		return reply
	}
	s.turn.Lock()
	defer s.turn.Unlock()
	if s.strip && r.Method == http.MethodDelete {
		body = []byte(`{"propagationPolicy": "Background"}`)
	}
	now, name := time.Now().Add(-ahead), at[3]
	switch route := r.Method + " " + at[2]; {
	case route == "POST jobs":
		var job batchv1.Job
		_ = json.Unmarshal(body, &job)
		s.judgeCreation(c, &job, send)
	case route == "DELETE jobs" && c == hub:
		s.judgeDeletion(name, now, send)
	case route == "PATCH dsworkers":
		s.judgeOriginal("custom resource", workers, name, "4", send)
	case route == "PATCH horizontalpodautoscalers":
		s.judgeOriginal("autoscaler", kube.Autoscalers, name, "2-10", send)
	case route == "PATCH deployments" && name != "scaled":
		s.judgeResize(name, now, send)
	case send() && c == hub:
		if kind, ok := map[string]kube.Resource{"jobs": kube.Jobs, "backupschedules": policy.BackupSchedules, "scaleschedules": policy.ScaleSchedules}[at[2]]; ok {
			s.changed(kind, name)
		}
	}
	return reply
}

func (s *storm) jobs(c *testbed.Cluster, q kube.Query) []*batchv1.Job {
	q.Namespace = s.NS
	jobs, err := kube.All[batchv1.Job](s.Ctx, c.Kube, kube.Jobs, q)
	s.check(err)
	return jobs
}

func (s *storm) check(err error) {
	if err != nil {
		s.violate("the test's own request failed: %v", err)
	}
}

func (s *storm) siblings(backup *batchv1.Job) []*batchv1.Job {
	return s.jobs(hub, kube.Query{Selector: v1alpha1.LabelSchedule + "=" + backup.Labels[v1alpha1.LabelSchedule]})
}

func isComplete(j *batchv1.Job) bool {
	return kube.TerminalCondition(j) != nil && kube.TerminalCondition(j).Type == batchv1.JobComplete
}

func (s *storm) judgeCreation(c *testbed.Cluster, job *batchv1.Job, send func() bool) {
	if !send() {
		return
	}
	id := fmt.Sprint(job.Name, " ", job.Annotations[v1alpha1.AnnotationMember])
	if s.made[id] {
		s.violate("%s was run twice", id)
	}
	if s.made[id] = true; c != hub {
		s.count("work: share created")
		parent := job.Annotations[v1alpha1.AnnotationParent]
		if s.given[parent] += *job.Spec.Completions; s.given[parent] > 6 {
			s.violate("%s has been given %d completions of 6", parent, s.given[parent])
		}
		return
	}
	s.count("work: backup created")
	for _, other := range s.siblings(job) {
		if other.Name != job.Name && kube.TerminalCondition(other) == nil {
			s.violate("backup %s overlaps %s", job.Name, other.Name)
		}
	}
}

func (s *storm) judgeDeletion(name string, now time.Time, send func() bool) {
	found := s.jobs(hub, kube.Query{Name: name})
	if len(found) > 0 && strings.HasPrefix(name, "chore-") && !s.calm.Load() {
		s.interfere(found[0])
		found = s.jobs(hub, kube.Query{Name: name})
	}
	if !send() {
		return
	}
	switch job := found[0]; {
	case kube.TerminalCondition(job) == nil || policy.IsMarkedKeep(job) || job.Annotations["helm.sh/hook"] != "":
		s.violate("wrong deletion of %s, with conditions %v and marks %v %v", name, job.Status.Conditions, job.Labels, job.Annotations)
	case job.Labels[v1alpha1.LabelSchedule] != "":
		s.count("work: backup pruned")
		if isComplete(job) && !slices.ContainsFunc(s.siblings(job), func(other *batchv1.Job) bool { return isComplete(other) && other.Name > name }) {
			s.violate("the newest success, %s, was pruned", name)
		}
	case !strings.HasPrefix(name, "chore-"):
		s.violate("wrong deletion of %s, which no policy matches", name)
	case now.Before(kube.TerminalCondition(job).LastTransitionTime.Add(ttl)):
		s.violate("early deletion of %s, which finished at %v, at %v", name, kube.TerminalCondition(job).LastTransitionTime, now)
	default:
		s.count("work: Job deleted")
	}
}

func (s *storm) deployment(name string) *appsv1.Deployment {
	d, err := kube.Get[appsv1.Deployment](s.Ctx, hub.Kube, s.Ref(kube.Deployments, name))
	s.check(err)
	return cmp.Or(d, &appsv1.Deployment{})
}

func (s *storm) judgeResize(name string, now time.Time, send func() bool) {
	before := s.deployment(name)
	if before.Labels[v1alpha1.LabelSavedReplicas] == "" && s.intN(5) == 0 && !s.calm.Load() {
		s.originals[name] = int32(1 + s.intN(9))
		s.patch(hub, s.Ref(kube.Deployments, name), `{"spec": {"replicas": %d}}`, s.originals[name])
		s.count("race: resized by hand")
	}
	if !send() {
		return
	}
	s.count("work: resize")
	s.changed(kube.Deployments, name)
	after := s.deployment(name)
	if original := cmp.Or(after.Labels[v1alpha1.LabelSavedReplicas], fmt.Sprint(ptr.Deref(after.Spec.Replicas, 0))); original != fmt.Sprint(s.originals[name]) {
		s.violate("the original size of %s was %d, and is now %s", name, s.originals[name], original)
	}
	if slot := after.Labels[v1alpha1.LabelSlot]; slot < before.Labels[v1alpha1.LabelSlot] || slot > now.UTC().Format(v1alpha1.SlotLayout) {
		s.violate("slot %s was applied to %s at %v, after slot %s", slot, name, now, before.Labels[v1alpha1.LabelSlot])
	}
}

// sizes returns the size of an autoscaler or a custom resource, and the original that a restore would give.
func (s *storm) sizes(r kube.Resource, name string) (size, original string) {
	o, err := kube.Get[struct {
		Metadata metav1.ObjectMeta
		Spec     struct{ Replicas, MinReplicas, MaxReplicas int }
	}](s.Ctx, hub.Kube, s.Ref(r, name))
	if s.check(err); err != nil {
		return "", ""
	}
	saved := o.Metadata.Labels
	if size = fmt.Sprint(o.Spec.Replicas); r == kube.Autoscalers {
		size = fmt.Sprintf("%d-%d", o.Spec.MinReplicas, o.Spec.MaxReplicas)
	}
	return size, cmp.Or(saved[v1alpha1.LabelSavedReplicas], strings.Trim(saved[v1alpha1.LabelSavedMin]+"-"+saved[v1alpha1.LabelSavedMax], "-"), size)
}

// judgeOriginal is for the targets whose resizes take several writes.
func (s *storm) judgeOriginal(what string, r kube.Resource, name, want string, send func() bool) {
	if !send() {
		return
	}
	s.count("work: " + what + " written")
	if _, original := s.sizes(r, name); original != want {
		s.violate("the original size of the %s was %s, and is now %s", what, want, original)
	}
}
