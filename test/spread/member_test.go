package spread

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

func TestAMemberThatStopsAndReturns(t *testing.T) {
	f := newFleet(t)
	f.submit("parallelism: 2, completions: 2", "")
	f.until("running, 2 active, 0 succeeded")
	f.east.StopServer()
	f.west.End("job", succeeded)
	f.until("running, 1 active, 1 succeeded")
	said := f.condition(v1alpha1.ConditionSpread) + f.Ready(policy.MemberClusters, "east")
	f.Must(f.east.StartServer(f.Ctx))
	f.Contains(said, "False MemberUnavailable", "held up in east", "False Unreachable")
	f.Must(f.east.StartControllers(f.Ctx, testbed.Controllers))
	f.east.End("job", succeeded)
	f.until("Complete, 0 active, 2 succeeded")
}

func TestARemovedMembersWorkRunsElsewhere(t *testing.T) {
	f := newFleet(t)
	f.submit("parallelism: 20, completions: 40", "")
	f.until("running, 20 active, 0 succeeded")
	f.Must(f.east.EndPods(f.Ctx, f.NS, "job", succeeded))
	f.until("running, 20 active, 10 succeeded")
	f.Run("delete", "membercluster", "east")
	f.Equal("a sweep is asked for", f.Event(policy.MemberClusters, "east").IsZero(), false)
	f.sweep()
	f.Equal("the other member", sizes(f.west), "[10/20 10/10]")
	f.west.End("job", succeeded)
	f.west.End("job-share-2", succeeded)
	f.until("Complete, 0 active, 40 succeeded")

	f.Apply("%s", testbed.MemberYAML("east", testbed.Kubeconfig(accounts["east"]), ""))
	f.sweep()
	f.Equal("what was left in the member, once it is back", f.east.Names(kube.Jobs), "[]")
}

func TestAMemberThatHangsHoldsUpOnlyItsOwnShare(t *testing.T) {
	f := newFleet(t)
	f.submit("parallelism: 2, completions: 2", "")
	f.until("running, 2 active, 0 succeeded")
	var hanging atomic.Int64
	var freed atomic.Bool
	f.proxies["east"].SetHook(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		hanging.Add(1)
		<-r.Context().Done()
		freed.Store(true)
	})
	f.proxies["west"].SetHook(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodDelete && freed.Load() {
			f.Error("the other member had to wait for the one that hangs")
		}
		server.ServeHTTP(w, r)
	})
	f.Run("delete", "job", "job", "--wait=false")
	f.Event(kube.Jobs, "job")
	f.Equal("Jobs in the other member", f.west.Names(kube.Jobs), "[]")
	f.Contains(f.condition(v1alpha1.ConditionSpread), "the deletion is held up in east")
	f.Event(kube.Jobs, "job")
	f.Equal("requests that had to time out", hanging.Load(), 1)

	f.Run("delete", "membercluster", "east")
	f.sweep()
	f.Equal("the parent, once the member is removed", f.Names(kube.Jobs), "[]")
}

func TestReadyNamesTheCauseAndNoCredential(t *testing.T) {
	f := newFleet(t)
	like := func(change func(*rest.Config)) []byte {
		config := rest.CopyConfig(accounts["east"])
		config.BearerToken = "hunter2"
		change(config)
		return testbed.Kubeconfig(config)
	}
	for want, kubeconfig := range map[string][]byte{
		"SecretMissing: Secret upkeep-system/bad has nothing": nil,
		"KubeconfigRefused":             like(func(c *rest.Config) { c.Host = "http://" + testbed.FreeAddress() }),
		"Unreachable: its API server":   like(func(c *rest.Config) { c.Host = "https://" + testbed.FreeAddress() }),
		"Unreachable: its certificate":  like(func(c *rest.Config) { c.CAData = hub.Config.CAData }),
		"Forbidden: it does not accept": like(func(*rest.Config) {}),
		"Forbidden: its credentials may not list": like(func(c *rest.Config) {
			f.east.Run("create", "serviceaccount", "nobody")
			c.BearerToken = strings.TrimSpace(f.east.Run("create", "token", "nobody"))
		}),
	} {
		f.Apply("%s", testbed.MemberYAML("bad", kubeconfig, ""))
		f.Event(policy.MemberClusters, "bad")
		said := f.Ready(policy.MemberClusters, "bad") + f.Reported()
		f.Contains(said, "False "+want)
		f.Equal("whether a token shows", strings.Contains(said, "hunter2") || strings.Contains(said, "eyJ"), false)
		f.Equal("writes for the event from that status", f.Writes(func() { f.Event(policy.MemberClusters, "bad") }), "[]")
	}
	f.In(harness.Home).Run("delete", "secret", "bad")
	f.sweep()
	f.Contains(f.Ready(policy.MemberClusters, "bad"), "False SecretMissing", "not found")
}

func TestAJobWaitsForAUsableMemberAndLeavesStrangersAlone(t *testing.T) {
	f := newFleet(t)
	f.east.Job("job")
	stranger := job(f.east).UID
	f.Patch(f.Ref(policy.MemberClusters, "west"), `spec: {namespaceSelector: {matchLabels: {team: data}}}`)
	f.submit("parallelism: 2, completions: 2", `"*": {"weight": -1}`)
	f.Ping()
	f.Contains(f.condition(v1alpha1.ConditionSpread), "False InvalidPreferences", "negative")
	f.submit("parallelism: 2, completions: 2", "")
	f.Ping()
	f.Contains(f.condition(v1alpha1.ConditionSpread), "False NoUsableMember", "east: jobs.batch \"job\" already exists", "west: its namespaceSelector")
	f.AtRest()
	requests, _ := f.proxies["west"].Take()
	f.Equal("requests to the member that does not select it", requests, "[]")

	f.Run("label", "namespace", f.NS, "team=data")
	f.until("running, 2 active, 0 succeeded")
	f.Run("delete", "job", "job", "--wait=false")
	f.sweep()
	f.Equal("the stranger", []any{job(f.east).UID, job(f.east).Generation, f.Names(kube.Jobs)}, []any{stranger, 1, "[]"})
}

func TestSpreadsAccountWritesOnlyToItsOwnJobs(t *testing.T) {
	f := newFleet(t)
	f.Job("other")
	f.submit("parallelism: 1", "")
	c, err := kube.New(f.Account("upkeep-spread"), kube.Options{})
	f.Must(err)
	for name, patch := range map[string]string{"other": `{"metadata":{"labels":{"a":"b"}}}`, "job": `{"spec":{"parallelism":9}}`} {
		f.Contains(fmt.Sprint(c.Patch(f.Ctx, f.Ref(kube.Jobs, name), json.RawMessage(patch), nil)), "upkeep-spread-guard")
	}
}

func TestAMemberThatRefusesWritesCausesNoLoop(t *testing.T) {
	f := newFleet(t)
	f.submit("parallelism: 2, completions: 20", "")
	f.At("Mon 12:00")
	f.until("running, 2 active, 0 succeeded")
	f.proxies["east"].SetHook(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if testbed.IsWrite(r) {
			testbed.Refuse(w, http.StatusServiceUnavailable, metav1.StatusReason(fmt.Sprint("request ", rand.Int())))
		} else {
			server.ServeHTTP(w, r)
		}
	})
	f.Patch(f.Ref(kube.Jobs, "job"), `spec: {parallelism: 4}`)
	f.until("running, 3 active, 0 succeeded")
	f.Contains(f.condition(v1alpha1.ConditionSpread)+f.Ready(policy.MemberClusters, "east"), "held up in east", "True Reachable")
	f.AtRest()
}

func TestCopiesAndKeptJobsOutliveTheParent(t *testing.T) {
	f := newFleet(t)
	f.submit("parallelism: 2", "")
	f.until("running, 2 active, 0 succeeded")
	f.east.Job("debug")
	marks, _ := json.Marshal(metav1.ObjectMeta{Labels: job(f.east).Labels, Annotations: job(f.east).Annotations})
	f.east.Patch(f.Ref(kube.Jobs, "debug"), `metadata: %s`, marks)
	f.west.Run("label", "job", "job", "upkeep.dev/keep=true")
	f.Run("delete", "job", "job", "--wait=false")
	f.sweep()
	f.sweep()
	f.Equal("the hub, the copy, the kept Job's finalizers", []any{f.Names(kube.Jobs), f.east.Names(kube.Jobs), job(f.west).Finalizers}, "[[] [debug] []]")
}

func TestAMemberThatHangsDelaysNoOtherJob(t *testing.T) {
	f := newFleet(t)
	f.submit("parallelism: 2, completions: 2", "")
	f.until("running, 2 active, 0 succeeded")
	f.Apply(`{apiVersion: batch/v1, kind: Job, metadata: {name: other, annotations: {upkeep.dev/job-preferences: '{"clusters": {"west": {"weight": 1}}}'}},
  spec: {managedBy: upkeep.dev/spread, template: %s}}`, harness.PodTemplate)
	var freed, createdMeanwhile atomic.Bool
	f.proxies["east"].SetHook(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		<-r.Context().Done()
		freed.Store(true)
	})
	f.proxies["west"].SetHook(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPost && !r.URL.Query().Has("dryRun") {
			createdMeanwhile.Store(!freed.Load())
		}
		server.ServeHTTP(w, r)
	})
	f.sweep()
	f.Run("delete", "job", "other", "--wait=false")
	f.Event(kube.Jobs, "other")
	f.Equal("whether its share was created while the other member hung", createdMeanwhile.Load(), true)
}
