package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/testbed"
)

// A memberKind is one of those in a development namespace, with the bare client's writes to it.
type memberKind struct {
	resource kube.Resource
	count    int
	yaml     string
	// sleep is the write that puts one to sleep.
	sleep string
}

var postgresClusters = kube.Resource{Group: "postgresql.cnpg.io", Version: "v1", Kind: "Cluster", Plural: "clusters"}

var scaledObjects = kube.Resource{Group: "keda.sh", Version: "v1alpha1", Kind: "ScaledObject", Plural: "scaledobjects"}

// In these, $PODS stands for a template of pods, and $LABELS for its labels.
const (
	workloadYAML = `{spec: {selector: {matchLabels: $LABELS}, template: $PODS}}`
	cronJobYAML  = `{spec: {schedule: "@daily", startingDeadlineSeconds: 60, jobTemplate: {spec: {template: $PODS}}}}`
)

var memberKinds = []memberKind{
	{kube.Deployments, 5, workloadYAML, `{"spec":{"replicas":0}}`},
	{kube.StatefulSets, 1, workloadYAML, `{"spec":{"replicas":0}}`},
	{kube.DaemonSets, 1, workloadYAML, `{"spec":{"template":{"spec":{"nodeSelector":{"upkeep.dev/asleep":"true"}}}}}`},
	{kube.CronJobs, 1, cronJobYAML, `{"spec":{"suspend":true}}`},
	{scaledObjects, 1, `{spec: {scaleTargetRef: {name: queue}}}`,
		`{"metadata":{"annotations":{"autoscaling.keda.sh/paused-replicas":"0"}}}`},
	{postgresClusters, 1, `{spec: {instances: 1}}`, `{"metadata":{"annotations":{"cnpg.io/hibernation":"on"}}}`},
}

func (b *bench) createMember(m member) error {
	template := b.podTemplate(corev1.RestartPolicyAlways)
	if m.resource == kube.CronJobs {
		template.Spec.RestartPolicy = corev1.RestartPolicyNever
	}
	pods, podsErr := json.Marshal(template)
	labels, labelsErr := json.Marshal(template.Labels)
	text := strings.NewReplacer("$PODS", string(pods), "$LABELS", string(labels)).Replace(m.yaml)
	var object unstructured.Unstructured
	b.must(errors.Join(podsErr, labelsErr, yaml.Unmarshal([]byte(text), &object.Object)))
	return b.deploy(m.ref, &object)
}

// A member is one object of an environment.
type member struct {
	memberKind
	ref kube.Ref
}

// createEnvironments fills n namespaces, which have the label env=<name>.
func (b *bench) createEnvironments(name string, n int) []member {
	var members []member
	for i := range n {
		namespace := &corev1.Namespace{}
		namespace.Name, namespace.Labels = fmt.Sprint(name, "-", i), map[string]string{"env": name}
		b.must(b.Kube.Create(b.ctx, kube.Namespaces, namespace))
		for _, kind := range memberKinds {
			for j := range kind.count {
				members = append(members, member{kind, kind.resource.Ref(namespace.Name, itemName(j))})
			}
		}
	}
	b.must(kube.Each(b.Kube, members, b.createMember))
	return members
}

func (b *bench) installEnvironmentKinds() {
	b.must(b.InstallCRDs(b.ctx, inRoot("test/harness/crds/more/keda.sh_scaledobjects.yaml"),
		inRoot("test/harness/crds/more/postgresql.cnpg.io_clusters.yaml"), inRoot("config/kinds")))
	// No controller runs here that would gather these into scale's role.
	for _, role := range []string{"upkeep-scale-daemonsets", "upkeep-scale-keda", "upkeep-scale-cloudnative-pg"} {
		b.kubectl("create", "clusterrolebinding", role, "--clusterrole", role,
			"--serviceaccount=upkeep-system:upkeep-scale", "--serviceaccount=upkeep-system:upkeep")
	}
}

// scheduleEnvironments applies a policy whose one rule is at that slot. All but the databases are in laterStage.
func (b *bench) scheduleEnvironments(name string, laterStage int, slot time.Time, goal string) {
	var targets []string
	for _, kind := range memberKinds {
		stage := laterStage
		if kind.resource == postgresClusters {
			stage = 0
		}
		targets = append(targets, fmt.Sprintf("{apiVersion: %s, kind: %s, selector: {}, stage: %d}",
			kind.resource.TypeMeta().APIVersion, kind.resource.Kind, stage))
	}
	_, err := b.Kubectl(b.ctx, fmt.Sprintf(`
apiVersion: upkeep.dev/v1alpha1
kind: ClusterScaleSchedule
metadata: {name: environments}
spec:
  namespaceSelector: {matchLabels: {env: %s}}
  targets: [%s]
  rules: [{name: once, schedule: "@date %s", %s}]`,
		name, strings.Join(targets, ", "), slot.UTC().Format(time.DateTime), goal), "apply", "-f-")
	b.must(err)
}

// timeToSleep returns the time from start until the last object of n new environments has been written.
func (b *bench) timeToSleep(n int, putToSleep func() (start time.Time)) time.Duration {
	var watchers []*changeWatcher
	for _, kind := range memberKinds {
		watchers = append(watchers, b.watchChanges(kind.resource, watch.Modified, n*kind.count))
	}
	start := putToSleep()
	var longest time.Duration
	for _, watcher := range watchers {
		longest = max(longest, b.timeToLastChange(watcher, start))
	}
	return longest
}

// measureEnvironments has Upkeep and the bare client take turns at putting n new namespaces to sleep.
func (b *bench) measureEnvironments(n, rounds int) {
	b.installEnvironmentKinds()
	upkeep, bareClient := b.startFunction("scale")
	var upkeepTimes, bareTimes []time.Duration
	for round := range rounds {
		name := fmt.Sprint("upkeep", round)
		members := b.createEnvironments(name, n)
		slot := time.Now().Add(alarmLead).Truncate(time.Second)
		b.scheduleEnvironments(name, 0, slot, "replicas: 0")
		upkeepTimes = append(upkeepTimes, b.timeToSleep(n, func() time.Time {
			b.send(upkeep, testbed.Ping(""))
			return slot
		}))
		b.pingUntilIdle(upkeep)
		b.deleteAll(members)

		members = b.createEnvironments(fmt.Sprint("bare", round), n)
		bareTimes = append(bareTimes, b.timeToSleep(n, func() time.Time {
			start := time.Now()
			b.must(kube.Each(bareClient, members, func(m member) error {
				return bareClient.Patch(b.ctx, m.ref, json.RawMessage(m.sleep), nil)
			}))
			return start
		}))
		b.deleteAll(members)
	}
	b.printRow(fmt.Sprintf("%d namespaces of ten workloads go to sleep", n), "time to the last write",
		"%s", formatComparison(upkeepTimes, bareTimes))
}

func (b *bench) deleteAll(members []member) {
	b.must(kube.Each(b.Kube, members, func(m member) error {
		return b.deleteWith(b.Kube, m.ref)
	}))
}

// measureStages wakes n sleeping namespaces. Their databases become ready one at a time, while the others are stuck.
func (b *bench) measureStages(n, samples int) {
	b.installEnvironmentKinds()
	upkeep, _ := b.startFunction("scale")
	b.createEnvironments("dev", n)
	b.timeToSleep(n, func() time.Time {
		b.scheduleEnvironments("dev", 0, time.Now().Add(alarmLead), "replicas: 0")
		return time.Now()
	})
	b.pingUntilIdle(upkeep) // or the next edit could land after its slot, which then would not count
	databases := b.watchChanges(postgresClusters, watch.Modified, n)
	b.scheduleEnvironments("dev", 1, time.Now().Add(alarmLead), "restore: true")
	b.timeToLastChange(databases, time.Now())

	var delays []time.Duration
	for i := range samples {
		// The pauses differ, so that the samples fall all over the time between two looks.
		time.Sleep(time.Duration(i) * 170 * time.Millisecond)
		nextStage := b.watchChanges(kube.StatefulSets, watch.Modified, 1)
		status := postgresClusters.Ref(fmt.Sprint("dev-", i), itemName(0)).Sub("status")
		b.must(b.Kube.Patch(b.ctx, status, json.RawMessage(`{"status":{"readyInstances":1}}`), nil))
		delays = append(delays, b.timeToLastChange(nextStage, time.Now()))
		time.Sleep(time.Second) // for the writes that hand the sizes back
	}
	b.printRow(fmt.Sprintf("one of %d waiting namespaces has a stage ready, %d times", n, samples), "time to its next stage",
		"median %s, most %s", formatMilliseconds(median(delays)), formatMilliseconds(quantile(1, delays)))
}
