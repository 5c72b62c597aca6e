package spread

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/functions/spread/member"
	"upkeep.dev/upkeep/internal/kube"
)

var noon = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

// observedShareOf reads "end:active:succeeded", or one of the words for a Job that cannot be seen.
func observedShareOf(text string) observedShare {
	switch text {
	case "absent":
		return observedShare{wasRead: true}
	case "removed":
		return observedShare{memberRemoved: true}
	case "down":
		return observedShare{err: errors.New("down")}
	}
	parts, job := strings.Split(text, ":"), &batchv1.Job{ObjectMeta: metav1.ObjectMeta{UID: "uid"}}
	_, _ = fmt.Sscan(parts[1]+" "+parts[2], &job.Status.Active, &job.Status.Succeeded)
	job.Status.Conditions = []batchv1.JobCondition{{Type: batchv1.JobConditionType(parts[0]), Status: corev1.ConditionTrue}}
	job.Spec.Suspend = new(parts[0] == "Suspended")
	return observedShare{job: job, wasRead: true}
}

// afterPass returns the parent with the status that is decided for it, and checks that deciding changes nothing.
func afterPass(t *testing.T, parent *batchv1.Job, now time.Time, shares []observedShare, usable []string) *batchv1.Job {
	t.Helper()
	before := parent.DeepCopy()
	s := situation{parent: parent, shares: shares, now: now}
	s.plan, s.planErr = readPlan(parent)
	d := decide(s)
	if d.needsOffers {
		s.offers = &offers{usable: usable}
		d = decide(s)
	}
	if stored, _ := readPlan(before); !reflect.DeepEqual(parent, before) || !reflect.DeepEqual(s.plan, stored) {
		t.Error("deciding changed the parent or its plan")
	}
	before.Status = *d.status
	return before
}

func TestWhatBecomesOfTheParent(t *testing.T) {
	// After the placing, each step is a minute later and has what is observed of each share.
	for name, c := range map[string]struct{ spec, steps, state, shares string }{
		"one of two is complete":  {"", "Complete:0:5 :1:2", "running 7", "a: Complete; b: 5 completions, 1 at once"},
		"both are":                {"", "Complete:0:5 :1:2,absent Complete:0:5", "Complete 10", "a: Complete; b: Complete"},
		"a failure waits":         {"", "Failed:0:1 :1:2,absent down", "FailureTarget 3", "a: Failed; b: 5 completions, 1 at once"},
		"until the rest stop":     {"", "Failed:0:1 :1:2,absent Suspended:0:2", "Failed 3", "a: Failed; b: Stopped"},
		"counts outlast a member": {"", ":1:3 :1:2,down :1:1", "running 5", "a: 5 completions, 1 at once; b: 5 completions, 1 at once"},
		"a deleted share":         {"", ":1:3 :1:2,absent :1:2", "FailureTarget 5", "a: Lost; b: 5 completions, 1 at once"},
		"a removed member": {"", ":1:3 :1:2,:1:3 removed", "running 5",
			"a: 5 completions, 1 at once; b: Moved; a: 3 completions, 1 at once"},
		"the deadline":         {"activeDeadlineSeconds: 60", "absent absent,absent absent", "Failed 0", "a: Stopped; b: Stopped"},
		"a success seen late":  {"activeDeadlineSeconds: 30", "Complete:0:5 Complete:0:5", "Complete 10", "a: Complete; b: Complete"},
		"no completions":       {"completions: null", "Complete:0:1 Complete:0:1", "Complete 2", "a: Complete; b: Complete"},
		"and a removed member": {"completions: null", ":1:0 removed", "running 0", "a: 2 at once; b: Moved"},
		"nothing to do":        {"completions: 0", "", "Complete 0", ""},
		"suspended from birth": {"suspend: true", "", "running 0", ""},
		"indexed":              {"completionMode: Indexed", "", "running 0", ""},
	} {
		parent := &batchv1.Job{Spec: batchv1.JobSpec{Parallelism: new(int32(2)), Completions: new(int32(10))}}
		if err := yaml.Unmarshal([]byte("{"+c.spec+"}"), &parent.Spec); err != nil {
			t.Fatal(err)
		}
		parent = afterPass(t, parent, noon, nil, []string{"a", "b"})
		for i, step := range strings.FieldsFunc(c.steps, func(r rune) bool { return r == ',' }) {
			var shares []observedShare
			for _, text := range strings.Fields(step) {
				shares = append(shares, observedShareOf(text))
			}
			parent = afterPass(t, parent, noon.Add(time.Duration(i+1)*time.Minute), shares, []string{"a"})
		}
		p, _ := readPlan(parent)
		state := batchv1.JobConditionType("running")
		if c := cmp.Or(kube.TerminalCondition(parent), trueCondition(&parent.Status, batchv1.JobFailureTarget)); c != nil {
			state = c.Type
		}
		if got := fmt.Sprint(state, " ", parent.Status.Succeeded); got != c.state || p.String() != c.shares {
			t.Errorf("%s: got %s with %q, want %s with %q", name, got, p, c.state, c.shares)
		}
	}
}

// The format is stored in users' Jobs, so it must stay readable.
func TestAStoredPlanOpensWhole(t *testing.T) {
	const stored = `{"parallelism":4,"shares":[{"member":"eu","job":"j","parallelism":3,"completions":9,` +
		`"uid":"u","end":"Moved","active":1,"ready":1,"terminating":1,"succeeded":2,"failed":1}]}`
	p, err := readPlan(&batchv1.Job{Status: batchv1.JobStatus{Conditions: []batchv1.JobCondition{{Type: "upkeep.dev/Plan", Message: stored}}}})
	if again, _ := json.Marshal(p); err != nil || string(again) != stored {
		t.Errorf("got %s (%v)", again, err)
	}
}

func TestKubeconfigsAreRefusedByName(t *testing.T) {
	const server = `server: "https://127.0.0.1:1"`
	for want, c := range map[string]struct{ cluster, user string }{
		"exec":                      {server, "exec: {command: hunter2}"},
		"auth-provider":             {server, "auth-provider: {name: hunter2}"},
		"tokenFile":                 {server, "tokenFile: /hunter2"},
		"client-certificate":        {server, "client-certificate: /hunter2"},
		"client-key":                {server, "client-key: /hunter2"},
		"has certificate-authority": {server + ", certificate-authority: /hunter2", ""},
		"insecure-skip-tls-verify":  {server + ", insecure-skip-tls-verify: true", ""},
		"plain https URL":           {`server: "http://127.0.0.1:1"`, "token: hunter2"},
		"cannot be parsed":          {server, "token: [hunter2]"},
	} {
		_, err := member.Connect(fmt.Appendf(nil, `{apiVersion: v1, kind: Config,
  clusters: [{name: c, cluster: {%s}}], users: [{name: u, user: {%s}}],
  contexts: [{name: x, context: {cluster: c, user: u}}]}`, c.cluster, c.user), kube.Options{})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q and no value from the file", err, want)
		}
	}
}
