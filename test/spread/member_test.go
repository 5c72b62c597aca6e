package spread

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

func TestAMemberThatStopsAndReturns(t *testing.T) {
	f := newFixture(t)
	f.submit("parallelism: 2, completions: 2")
	f.sweepUntil("running, 2 active, 0 succeeded")
	f.east.StopServer()
	f.west.End("job", corev1.PodSucceeded)
	f.sweepUntil("running, 1 active, 1 succeeded")
	// These are checked only after the restart, so that a failure does not leave the member down for later tests.
	spreadWhileDown := f.parentCondition(v1alpha1.ConditionSpread)
	readyWhileDown := f.Ready(policy.MemberClusters, "east")
	f.Must(f.east.StartServer(f.Ctx))
	f.Contains(spreadWhileDown, "False MemberUnavailable", "held up in east")
	f.Contains(readyWhileDown, "False Unreachable")
	f.Must(f.east.StartControllers(f.Ctx, testbed.Controllers))
	f.east.End("job", corev1.PodSucceeded)
	f.sweepUntil("Complete, 0 active, 2 succeeded")
}

func TestARemovedMembersWorkRunsElsewhere(t *testing.T) {
	f := newFixture(t)
	f.submit("parallelism: 20, completions: 40")
	f.sweepUntil("running, 20 active, 0 succeeded")
	f.Must(f.east.EndPods(f.Ctx, f.NS, "job", corev1.PodSucceeded))
	f.sweepUntil("running, 20 active, 10 succeeded")
	f.Run("delete", "membercluster", "east")
	next := f.Event(policy.MemberClusters, "east")
	f.Equal("whether the event asks for a sweep", !next.IsZero(), true)
	f.sweep()
	f.Equal("the shares in the other member", shareSizes(f.west), "[10/20 10/10]")
	f.west.End("job", corev1.PodSucceeded)
	f.west.End("job-share-2", corev1.PodSucceeded)
	f.sweepUntil("Complete, 0 active, 40 succeeded")

	f.Apply("%s", testbed.MemberYAML("east", testbed.Kubeconfig(memberAccounts["east"]), ""))
	f.sweep()
	f.Equal("what was left in the member, once it is back", f.east.Names(kube.Jobs), "[]")
}

func TestAMemberThatHangsHoldsUpOnlyItsOwnShare(t *testing.T) {
	f := newFixture(t)
	f.submit("parallelism: 2, completions: 2")
	f.sweepUntil("running, 2 active, 0 succeeded")
	var hungRequests atomic.Int64
	var timedOut atomic.Bool
	f.memberProxies["east"].SetHook(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		hungRequests.Add(1)
		<-r.Context().Done()
		timedOut.Store(true)
	})
	f.memberProxies["west"].SetHook(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodDelete && timedOut.Load() {
			f.Error("the other member had to wait for the one that hangs")
		}
		server.ServeHTTP(w, r)
	})
	f.Run("delete", "job", "job", "--wait=false")
	f.Event(kube.Jobs, "job")
	f.Equal("Jobs in the other member", f.west.Names(kube.Jobs), "[]")
	f.Contains(f.parentCondition(v1alpha1.ConditionSpread), "the deletion is held up in east")
	f.Event(kube.Jobs, "job")
	f.Equal("requests that had to time out", hungRequests.Load(), 1)

	f.Run("delete", "membercluster", "east")
	f.sweep()
	f.Equal("the parent, once the member is removed", f.Names(kube.Jobs), "[]")
}

func TestReadyNamesTheCauseAndNoCredential(t *testing.T) {
	const (
		wrongToken = "hunter2"
		// Every ServiceAccount token starts with this.
		jwtPrefix = "eyJ"
	)
	f := newFixture(t)
	east := memberAccounts["east"]
	kubeconfig := func(host string, certificateAuthority []byte, token string) []byte {
		config := &rest.Config{Host: host, BearerToken: token}
		config.CAData = certificateAuthority
		return testbed.Kubeconfig(config)
	}
	f.east.Run("create", "serviceaccount", "nobody")
	tokenWithoutRights := strings.TrimSpace(f.east.Run("create", "token", "nobody"))

	kubeconfigByReason := map[string][]byte{
		"SecretMissing: Secret upkeep-system/bad has nothing": nil,

		"KubeconfigRefused":            kubeconfig("http://"+testbed.FreeAddress(), east.CAData, wrongToken),
		"Unreachable: its API server":  kubeconfig("https://"+testbed.FreeAddress(), east.CAData, wrongToken),
		"Unreachable: its certificate": kubeconfig(east.Host, hub.Config.CAData, wrongToken),

		"Forbidden: it does not accept":           kubeconfig(east.Host, east.CAData, wrongToken),
		"Forbidden: its credentials may not list": kubeconfig(east.Host, east.CAData, tokenWithoutRights),
	}
	for reason, badKubeconfig := range kubeconfigByReason {
		f.Apply("%s", testbed.MemberYAML("bad", badKubeconfig, ""))
		f.Event(policy.MemberClusters, "bad")
		messages := f.Ready(policy.MemberClusters, "bad") + f.Reported()
		f.Contains(messages, "False "+reason)
		f.Equal("whether the wrong token shows", strings.Contains(messages, wrongToken), false)
		f.Equal("whether a ServiceAccount token shows", strings.Contains(messages, jwtPrefix), false)
		writes := f.Writes(func() { f.Event(policy.MemberClusters, "bad") })
		f.Equal("writes for the event from that status", writes, "[]")
	}

	f.In(harness.Home).Run("delete", "secret", "bad")
	f.sweep()
	f.Contains(f.Ready(policy.MemberClusters, "bad"), "False SecretMissing", "not found")
}

func TestAJobWaitsForAUsableMemberAndLeavesStrangersAlone(t *testing.T) {
	f := newFixture(t)
	// Neither member is usable: east has an unrelated Job of the same name, and west does not select the namespace.
	f.east.Job("job")
	unrelatedUID := jobIn(f.east).UID
	f.Patch(f.Ref(policy.MemberClusters, "west"), `spec: {namespaceSelector: {matchLabels: {team: data}}}`)
	f.submitWithPreferences("parallelism: 2, completions: 2", `"*": {"weight": -1}`)
	f.Ping()
	f.Contains(f.parentCondition(v1alpha1.ConditionSpread), "False InvalidPreferences", "negative")
	f.submit("parallelism: 2, completions: 2")
	f.Ping()
	f.Contains(f.parentCondition(v1alpha1.ConditionSpread),
		"False NoUsableMember", `east: jobs.batch "job" already exists`, "west: its namespaceSelector")
	f.AtRest()
	requests, _ := f.memberProxies["west"].Take()
	f.Equal("requests to the member that does not select it", requests, "[]")

	f.Run("label", "namespace", f.NS, "team=data")
	f.sweepUntil("running, 2 active, 0 succeeded")
	f.Run("delete", "job", "job", "--wait=false")
	f.sweep()
	unrelated := jobIn(f.east)
	f.Equal("the unrelated Job's UID", unrelated.UID, unrelatedUID)
	f.Equal("the unrelated Job's generation", unrelated.Generation, 1)
	f.Equal("Jobs on the hub", f.Names(kube.Jobs), "[]")
}

func TestSpreadsAccountWritesOnlyToItsOwnJobs(t *testing.T) {
	f := newFixture(t)
	f.Job("other")
	f.submit("parallelism: 1")
	client, err := kube.New(f.Account("upkeep-spread"), kube.Options{})
	f.Must(err)
	forbiddenPatches := map[string]string{
		"other": `{"metadata":{"labels":{"a":"b"}}}`,
		"job":   `{"spec":{"parallelism":9}}`,
	}
	for name, patch := range forbiddenPatches {
		err := client.Patch(f.Ctx, f.Ref(kube.Jobs, name), json.RawMessage(patch), nil)
		f.Contains(fmt.Sprint(err), "upkeep-spread-guard")
	}
}

func TestAMemberThatRefusesWritesCausesNoLoop(t *testing.T) {
	f := newFixture(t)
	f.submit("parallelism: 2, completions: 20")
	f.At("Mon 12:00")
	f.sweepUntil("running, 2 active, 0 succeeded")
	f.memberProxies["east"].SetHook(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if !testbed.IsWrite(r) {
			server.ServeHTTP(w, r)
			return
		}
		// Each refusal has a new text. If that reached the status, every pass would write and so cause another.
		reason := metav1.StatusReason(fmt.Sprint("request ", rand.Int()))
		testbed.Refuse(w, http.StatusServiceUnavailable, reason)
	})
	f.Patch(f.Ref(kube.Jobs, "job"), `spec: {parallelism: 4}`)
	f.sweepUntil("running, 3 active, 0 succeeded")
	f.Contains(f.parentCondition(v1alpha1.ConditionSpread), "held up in east")
	f.Contains(f.Ready(policy.MemberClusters, "east"), "True Reachable")
	f.AtRest()
}

func TestCopiesAndKeptJobsOutliveTheParent(t *testing.T) {
	f := newFixture(t)
	f.submit("parallelism: 2")
	f.sweepUntil("running, 2 active, 0 succeeded")
	// A user's copy of a share has the share's labels and annotations under another name.
	f.east.Job("debug")
	share := jobIn(f.east)
	metadata, _ := json.Marshal(metav1.ObjectMeta{Labels: share.Labels, Annotations: share.Annotations})
	f.east.Patch(f.Ref(kube.Jobs, "debug"), `metadata: %s`, metadata)
	f.west.Run("label", "job", "job", "upkeep.dev/keep=true")
	f.Run("delete", "job", "job", "--wait=false")
	f.sweep()
	f.sweep()
	f.Equal("Jobs on the hub", f.Names(kube.Jobs), "[]")
	f.Equal("Jobs in the member with the copy", f.east.Names(kube.Jobs), "[debug]")
	f.Equal("the kept Job's finalizers", jobIn(f.west).Finalizers, "[]")
}

func TestAMemberThatHangsDelaysNoOtherJob(t *testing.T) {
	f := newFixture(t)
	f.submit("parallelism: 2, completions: 2")
	f.sweepUntil("running, 2 active, 0 succeeded")
	f.Apply(`
apiVersion: batch/v1
kind: Job
metadata:
  name: other
  annotations: {upkeep.dev/job-preferences: '{"clusters": {"west": {"weight": 1}}}'}
spec: {managedBy: upkeep.dev/spread, template: %s}`, harness.PodTemplate)
	var timedOut, createdMeanwhile atomic.Bool
	f.memberProxies["east"].SetHook(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		<-r.Context().Done()
		timedOut.Store(true)
	})
	f.memberProxies["west"].SetHook(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		createsShare := r.Method == http.MethodPost && !r.URL.Query().Has("dryRun")
		if createsShare {
			createdMeanwhile.Store(!timedOut.Load())
		}
		server.ServeHTTP(w, r)
	})
	f.sweep()
	f.Run("delete", "job", "other", "--wait=false")
	f.Event(kube.Jobs, "other")
	f.Equal("whether its share was created while the other member hung", createdMeanwhile.Load(), true)
}
