package functions

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

// A sleeper is one object of a kind that does not go to 0 by its replicas.
type sleeper struct {
	resource kube.Resource
	create   func(b *harness.Bed)
	target   string
	// asleep is part of its content at night.
	asleep string
}

const (
	pausedAtZero = `"autoscaling.keda.sh/paused-replicas":"0"`
	hibernated   = `"cnpg.io/hibernation":"on"`
	minScaleZero = `"autoscaling.knative.dev/min-scale":"0"`
)

func daemonSet(podFields string) sleeper {
	create := func(b *harness.Bed) { b.DaemonSet("it", podFields) }
	return sleeper{kube.DaemonSets, create, harness.All(kube.DaemonSets), `"upkeep.dev/asleep":"true"`}
}

func scaledObject(annotations, fields, asleep string) sleeper {
	create := func(b *harness.Bed) { b.ScaledObject("it", annotations, fields) }
	return sleeper{harness.ScaledObjects, create, harness.All(harness.ScaledObjects), asleep}
}

func postgres(annotations string) sleeper {
	create := func(b *harness.Bed) { b.Object(harness.PostgresClusters, "it", annotations, "instances: 2") }
	return sleeper{harness.PostgresClusters, create, harness.All(harness.PostgresClusters), hibernated}
}

func revision(annotations string) sleeper {
	create := func(b *harness.Bed) { b.Revision("web", "it", annotations) }
	return sleeper{harness.Revisions, create, harness.All(kube.KnativeServices), minScaleZero}
}

func cache(spec string) sleeper {
	create := func(b *harness.Bed) { b.Object(harness.Caches, "it", "", spec) }
	return sleeper{harness.Caches, create, harness.All(harness.Caches, harness.CacheSleep), `"paused":true`}
}

var sleepers = map[string]sleeper{
	"a DaemonSet":                        daemonSet(""),
	"one with a node selector":           daemonSet("nodeSelector: {os: linux}"),
	"a ScaledObject without bounds":      scaledObject("", "", pausedAtZero),
	"one that its owner holds at 3":      scaledObject(`autoscaling.keda.sh/paused-replicas: "3"`, "minReplicaCount: 2", pausedAtZero),
	"one that its owner holds at 0":      scaledObject(`autoscaling.keda.sh/paused-replicas: "0"`, "maxReplicaCount: 5", pausedAtZero),
	"one that its owner has frozen":      scaledObject(`autoscaling.keda.sh/paused: "true"`, "", `{"autoscaling.keda.sh/paused":"true"}`),
	"a database":                         postgres(""),
	"one that says it is not hibernated": postgres(`cnpg.io/hibernation: "off"`),
	"one that its owner has hibernated":  postgres(`cnpg.io/hibernation: "on"`),
	"a Revision without bounds":          revision(""),
	"one with both":                      revision(`autoscaling.knative.dev/min-scale: "2", autoscaling.knative.dev/max-scale: "0"`),
	"one with the older spelling":        revision(`autoscaling.knative.dev/minScale: "2", autoscaling.knative.dev/maxScale: "3"`),
	"a Cache that says it is not paused": cache("runtime: {paused: false, image: a}"),
	"one that says nothing":              cache("runtime: {}"),
	"one without the field around it":    cache("size: 1"),
	"one with a string there":            cache(`runtime: {paused: "not yet, <b>"}`),
}

const officeWithLunch = `rules: [{name: morning, schedule: "0 8 * * *", restore: true},
  {name: lunch, schedule: "0 12 * * *", minReplicas: 4}, {name: night, schedule: "0 20 * * *", replicas: 0}]`

func TestEachKindSleepsAndComesBackExactlyAsItWas(t *testing.T) {
	for name, s := range sleepers {
		t.Run(name, func(t *testing.T) {
			r := scaling(t)
			s.create(r.Bed)
			original := r.Content(s.resource, "it")
			r.Policy("ScaleSchedule", "office", "targets: [%s], %s", s.target, officeWithLunch)
			for _, when := range []string{"Mon 20:00", "Tue 12:00", "Tue 20:00"} {
				r.At(when).Ping()
				r.Contains(r.Ready(policy.ScaleSchedules, "office"), "True")
				r.AtRest()
			}
			r.Contains(r.Content(s.resource, "it"), s.asleep)
			r.At("Wed 08:00").Ping()
			r.Equal("after restore", r.Content(s.resource, "it"), original)

			// So does the command line, with the policy gone.
			r.At("Wed 20:00").Ping()
			r.Run("delete", "scaleschedule", "office")
			user := newOwner(r.Bed)
			if r.Content(s.resource, "it") != original {
				r.Contains(user.upkeep("status"), "/it is left resized")
			}
			r.Contains(user.upkeep("restore"), "exit 0")
			r.Equal("after upkeep restore", r.Content(s.resource, "it"), original)
			stored := r.Run("get", s.resource.Plural+"."+s.resource.Group, "it", "-o", "yaml")
			r.Equal("labels of ours", strings.Contains(stored, "upkeep"), false)
		})
	}
}

// newOwner returns a user who may do anything in the bed's namespace, and see the cluster-wide scale policies.
func newOwner(b *harness.Bed) *cliUser {
	b.Helper()
	user := newCLIUser(b, "owner")
	b.Run("create", "rolebinding", "owner", "--clusterrole=cluster-admin", "--user="+user.name())
	b.Run("create", "clusterrole", b.NS, "--verb=list", "--resource=clusterscaleschedules,namespaces")
	b.Run("create", "clusterrolebinding", b.NS, "--clusterrole="+b.NS, "--user="+user.name())
	awaitRight(b, "list", "clusterscaleschedules", "--as="+user.name())
	return user
}

func TestScheduledBounds(t *testing.T) {
	for _, c := range []struct {
		sleeper
		rule string
		want []string
	}{
		{scaledObject("", "", ""), "minReplicas: 4", []string{`{"minReplicaCount":4,`}},
		{scaledObject("", "minReplicaCount: 5, maxReplicaCount: 9", ""), "maxReplicas: 2",
			[]string{`"maxReplicaCount":2,"minReplicaCount":2`}},
		{scaledObject("", "minReplicaCount: 2, maxReplicaCount: 3", ""), "replicas: 7",
			[]string{`"maxReplicaCount":7,"minReplicaCount":7`}},
		{scaledObject("", "minReplicaCount: 2", ""), "minReplicas: 0", []string{`"minReplicaCount":0`}},
		{scaledObject("", "minReplicaCount: 2, idleReplicaCount: 0", ""), "minReplicas: 0", []string{`"minReplicaCount":1`}},
		{revision(""), "minReplicas: 2, maxReplicas: 8", []string{`min-scale":"2"`, `max-scale":"8"`}},
		{revision(`autoscaling.knative.dev/maxScale: "3"`), "replicas: 5", []string{`min-scale":"5"`, `max-scale":"5"`}},
		{postgres(""), "replicas: 3", []string{`"instances":3`}},
	} {
		r := scaling(t)
		c.create(r.Bed)
		r.Policy("ScaleSchedule", "p", `targets: [%s], rules: [{name: r, schedule: "0 12 * * *", %s}]`, c.target, c.rule)
		r.At("Mon 12:00").Ping()
		r.Contains(r.Content(c.resource, "it"), c.want...)
	}
}

func TestAScaledObjectAndItsWorkloadAreOneTarget(t *testing.T) {
	r := scaling(t)
	for _, name := range []string{"web", "gateway", "kept"} {
		r.Deployment(name, 3)
		r.ScaledObject(name, "", "minReplicaCount: 1")
	}
	r.Run("label", "deployment", "kept", "upkeep.dev/keep=true")
	// KEDA copies the labels of a ScaledObject to its autoscaler.
	addKEDAsHPA(r, `upkeep.dev/saved-min: "7", upkeep.dev/saved-max: unset`)
	r.Policy("ScaleSchedule", "office", "targets: [%s, %s], %s",
		harness.All(kube.Deployments, "except: [{name: gateway}]"), harness.All(harness.ScaledObjects), office)
	isPaused := func(name string) bool { return strings.Contains(r.Content(harness.ScaledObjects, name), pausedAtZero) }

	r.At("Mon 20:00").Ping()
	r.Contains(r.Ready(policy.ScaleSchedules, "office"), "True")
	r.Equal("paused", []bool{isPaused("web"), isPaused("gateway"), isPaused("kept")}, "[true false false]")
	r.Equal("the workload, which is left to KEDA", r.Replicas("web"), 3)

	user := newOwner(r.Bed)
	r.Contains(user.upkeep("plan", "--for", "2d"), "ScaledObject "+r.NS+"/web")
	r.Contains(user.upkeep("wake", "deploy/web"), "ScaledObject "+r.NS+"/web paused -> 1-100", "exit 0")
	r.Contains(user.upkeep("restore"), "exit 0")
	r.Equal("the bounds of KEDA's autoscaler", boundsOf(r, "theirs"), "1-100 memory")
}

func TestAPauseByItsOwnerOutlastsOurBounds(t *testing.T) {
	r := scaling(t)
	r.ScaledObject("it", "", "")
	r.Policy("ScaleSchedule", "office", "targets: [%s], %s", harness.All(harness.ScaledObjects), officeWithLunch)
	r.At("Mon 12:00").Ping()
	r.Run("annotate", "scaledobject", "it", "autoscaling.keda.sh/paused-replicas=0")
	r.At("Mon 20:00").Ping()
	r.At("Tue 08:00").Ping()
	r.Contains(r.Content(harness.ScaledObjects, "it"), `[{"scaleTargetRef"`, "{"+pausedAtZero+"}")
}

func TestANewRevisionGetsTheBoundsAndTheOldOneItsOwn(t *testing.T) {
	r := scaling(t)
	r.Revision("web", "web-1", `autoscaling.knative.dev/min-scale: "1"`)
	original := r.Content(harness.Revisions, "web-1")
	service := r.Content(kube.KnativeServices, "web")
	r.Policy("ScaleSchedule", "office", "targets: [%s], %s", harness.All(kube.KnativeServices), officeWithLunch)
	r.At("Mon 12:00").Ping()
	r.Revision("web", "web-2", "")
	r.At("Mon 13:00").Ping()
	r.Contains(r.Content(harness.Revisions, "web-2"), `min-scale":"4"`)
	r.Equal("the old Revision", r.Content(harness.Revisions, "web-1"), original)
	r.Equal("the Service", r.Content(kube.KnativeServices, "web"), service)
	r.AtRest()
	r.SetStatus(kube.KnativeServices, "web", "traffic: [{revisionName: web-1, percent: 10}, {revisionName: web-2, percent: 90}]")
	r.At("Mon 14:00").Ping()
	r.Contains(r.Content(harness.Revisions, "web-1"), `min-scale":"4"`)

	r.At("Mon 20:00").Ping()
	r.Run("label", "services.serving.knative.dev", "web", v1alpha1.LabelSavedMin+"=1")
	r.Contains(newOwner(r.Bed).upkeep("wake", "service/web"), "exit 0")
	r.Contains(r.Content(kube.KnativeServices, "web"), v1alpha1.AnnotationAwakeUntil)
	r.Equal("whether its pods would be restarted", strings.Contains(r.Content(harness.Revisions, "web-2"), "upkeep.dev"), false)
}

func TestADeployAtNightNeitherFailsNorIsLost(t *testing.T) {
	for name, c := range map[string]struct {
		sleeper
		deployed sleeper
	}{
		"an annotation":   {postgres(`cnpg.io/hibernation: "off"`), postgres(`cnpg.io/hibernation: "off"`)},
		"bounds":          {scaledObject("", "minReplicaCount: 1", ""), scaledObject("", "minReplicaCount: 6", "")},
		"a node selector": {daemonSet("nodeSelector: {os: linux}"), daemonSet("nodeSelector: {os: windows}")},
		"a field":         {cache("runtime: {paused: false}"), cache("runtime: {paused: never}")},
	} {
		t.Run(name, func(t *testing.T) {
			r := scaling(t)
			c.create(r.Bed)
			r.Policy("ScaleSchedule", "office", "targets: [%s], %s", c.target, office)
			r.At("Mon 20:00").Ping()
			// What Upkeep still owns are its own marks, on which no deploy can conflict.
			for _, entry := range harness.Get[unstructured.Unstructured](r.Bed, c.resource, "it").GetManagedFields() {
				if fields := string(entry.FieldsV1.GetRawBytes()); entry.Manager == kube.FieldManager {
					r.Equal("whether Upkeep owns more in "+fields,
						regexp.MustCompile("f:spec|f:cnpg|f:autoscaling").MatchString(fields), false)
				}
			}
			c.deployed.create(r.Bed)
			r.At("Mon 21:00").Ping()
			r.At("Tue 08:00").Ping()

			fresh := harness.New(t, cluster)
			c.deployed.create(fresh)
			r.Equal("after restore", r.Content(c.resource, "it"), fresh.Content(c.resource, "it"))
		})
	}
}

func TestAKindThatCannotBeUsedSaysHowToMendIt(t *testing.T) {
	const caches = `{apiVersion: sleepy.example.com/v1, kind: Cache, name: it`
	for target, want := range map[string]string{
		caches + `}`: "has no /scale subresource; if a field puts it to sleep, give the target a sleep",
		caches + `, sleep: {path: .spec.size, value: 0}}`: "Forbidden: Cache NS/it: the install does not declare sleep.path .spec.size " +
			"for caches; correct it, or add {group: sleepy.example.com, resource: caches, sleepPath: .spec.size}",
		caches + `, sleep: {path: spec.paused, value: true}}`:                                     `"spec.paused" is not like .spec.paused`,
		caches + `, sleep: {path: .spec.paused, value: [a]}}`:                                     "sleep.value must be true, false",
		caches + `, ` + harness.CacheSleep + `}`:                                                  "goes through something that has no fields",
		`{apiVersion: apps/v1, kind: Deployment, name: a, sleep: {path: .spec.a, value: 1}}`:      "sleep is for custom kinds",
		`{apiVersion: absent.example.com/v1, kind: A, name: a, sleep: {path: .spec.a, value: 1}}`: "install its CRD",
		harness.All(kube.DaemonSets):                                                              "add daemonsets to the chart's scale.kinds, or apply config/kinds/scale-daemonsets.yaml",
	} {
		r := scaling(t)
		r.Refuse(http.MethodGet, "/daemonsets")
		r.Object(harness.Caches, "it", "", "runtime: fast")
		r.Policy("ScaleSchedule", "p", "targets: [%s], %s", target, office)
		r.At("Mon 10:00").Ping()
		r.Contains(r.Ready(policy.ScaleSchedules, "p"), "False", strings.ReplaceAll(want, "NS", r.NS))
	}
}

func TestAPolicyFromBeforeTheCheckDoesNotHibernate(t *testing.T) {
	r := scaling(t)
	postgres("").create(r.Bed)
	r.Policy("ScaleSchedule", "old", "targets: [%s], %s", harness.All(harness.PostgresClusters), officeWithLunch)
	r.At("Mon 10:00").Ping()
	r.SetStatus(policy.ScaleSchedules, "old", "strictTargets: null")
	r.At("Mon 12:00").Ping()
	r.At("Mon 20:00").Ping()
	r.Contains(r.Ready(policy.ScaleSchedules, "old"), "older than the check of its author's right")
	r.Contains(r.Content(harness.PostgresClusters, "it"), `"instances":4`, "},{}]")
}

func TestAnAutoscalerGivesNoSayOverAnObjectThatSleepsByAField(t *testing.T) {
	r := scaling(t)
	cache("size: 1").create(r.Bed)
	r.Object(kube.Autoscalers, "lever", "", "maxReplicas: 2, scaleTargetRef: {apiVersion: sleepy.example.com/v1, kind: Cache, name: it}")
	r.Policy("ScaleSchedule", "owner", "targets: [%s], %s", harness.All(harness.Caches, harness.CacheSleep), office)
	r.Policy("ScaleSchedule", "other", `targets: [%s], rules: [{name: r, schedule: "0 12 * * *", replicas: 0}]`,
		harness.All(kube.Autoscalers))
	// Nor does a dry run that would put it to sleep in another way.
	r.Policy("ScaleSchedule", "trial", "dryRun: true, targets: [%s], %s",
		harness.All(harness.Caches, "sleep: {path: .spec.runtime.paused, value: 1}"), office)
	r.At("Mon 12:00").Ping()
	r.Contains(r.Content(harness.Caches, "it"), `[{"size":1}`)
	r.At("Mon 20:00").Ping()
	r.Contains(r.Content(harness.Caches, "it"), `"paused":true`)
}

func TestAnObjectWhoseTargetLosesItsSleepKeepsItsOriginal(t *testing.T) {
	r := scaling(t)
	r.Object(workers, "it", "", "replicas: 4, datasource: {drive_name: a, url: b, username: c, password: d}")
	r.Patch(r.Ref(workers, "it"), `metadata: {labels: {upkeep.dev/saved-switch: set}, annotations: {
  upkeep.dev/sleep-path: .spec.datasource.url, upkeep.dev/sleep-value: '"b"', upkeep.dev/saved-value: '"before"'}}`)
	scaler := harness.NewRig(r.Bed, r.Config, scale.New)
	r.Policy("ScaleSchedule", "office", "targets: [%s], %s", harness.All(workers), office)
	scaler.At("Mon 08:00").Ping()
	r.Contains(r.Ready(policy.ScaleSchedules, "office"), "gained or lost a sleep since it was resized; run upkeep restore")
	r.Contains(newOwner(r.Bed).upkeep("restore"), "exit 0")
	r.Contains(r.Content(workers, "it"), `"url":"before"`, `"replicas":4`)
}

func TestADaemonSetThatIsRolledBackToANightWakes(t *testing.T) {
	r := scaling(t)
	r.DaemonSet("it", `nodeSelector: {upkeep.dev/asleep: "true"}`)
	r.Policy("ScaleSchedule", "office", "targets: [%s], %s", harness.All(kube.DaemonSets), office)
	r.At("Mon 08:00").Ping()
	r.Equal("whether it is asleep", strings.Contains(r.Content(kube.DaemonSets, "it"), "upkeep"), false)
}
