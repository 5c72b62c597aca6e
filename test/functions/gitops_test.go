package functions

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/savings"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

// withoutPolicy is the label of an object that is as on a cluster without MutatingAdmissionPolicies.
const withoutPolicy = "test-without-policy: a"

func installGitOpsPolicy(ctx context.Context, c *testbed.Cluster) error {
	if served, err := c.Kubectl(ctx, "", "api-versions"); !strings.Contains(served, "admissionregistration.k8s.io/v1beta1") {
		return err // the oldest Kubernetes has no such API, and runs none of the tests in this file
	}
	if _, err := c.Kubectl(ctx, "", "apply", "-k", harness.Path("config", "gitops", "v1beta1")); err != nil {
		return err
	}
	_, err := c.Kubectl(ctx, "", "patch", "mutatingadmissionpolicybinding", "upkeep-gitops", "--type=merge", "-p",
		`spec: {matchResources: {objectSelector: {matchExpressions: [{key: test-without-policy, operator: DoesNotExist}]}}}`)
	return err
}

// A controller applies manifests as a GitOps controller does, with the role edit and the rights to the further kinds.
type controller struct {
	*cliUser
	manager string
	// isClientSide is Argo CD's default.
	isClientSide bool
}

func newController(b *harness.Bed, manager string) controller {
	user := newEditor(b)
	b.User(fmt.Sprintf("%q", user.name()), `{apiGroups: [keda.sh, postgresql.cnpg.io, sleepy.example.com, `+workers.Group+`],
  resources: ["*"], verbs: [get, list, create, patch]}`)
	awaitRight(b, "create", "caches", "--as="+user.name())
	return controller{cliUser: user, manager: manager}
}

func forEachController(t *testing.T, test func(r *harness.Rig, git controller)) {
	for _, name := range []string{"kustomize-controller", "helm-controller", "argocd-controller", "argocd-controller, client-side"} {
		t.Run(name, func(t *testing.T) {
			r := scaling(t)
			manager, _, isClientSide := strings.Cut(name, ",")
			git := newController(r.Bed, manager)
			git.isClientSide = isClientSide
			test(r, git)
		})
	}
}

// sync applies an object if a dry run shows a difference, and reports whether it did.
func (c controller) sync(format string, args ...any) (wrote bool) {
	b := c.bed
	b.Helper()
	text := "---\n" + fmt.Sprintf(format, args...) // or kubectl would take it for JSON
	kubectl := func(args ...string) (content []any) {
		b.Helper()
		out, err := b.Kubectl(b.Ctx, text, slices.Concat(args, []string{"-f-", "-o=yaml", "-n", b.NS, "--as", c.name()})...)
		b.Must(err)
		for _, o := range b.Parse(out) {
			if list, _ := o.ToList(); o.IsList() && len(list.Items) > 0 { // as from kubectl get
				o = &list.Items[0]
			}
			content = append(content, o.GetLabels(), o.GetAnnotations(), o.Object["spec"])
		}
		return content
	}
	apply := []string{"apply", "--field-manager", c.manager, "--server-side", "--force-conflicts"}
	if c.isClientSide {
		apply = apply[:3]
	}
	if equality.Semantic.DeepEqual(kubectl("get", "--ignore-not-found"), kubectl(append(apply, "--dry-run=server")...)) {
		return false
	}
	kubectl(apply...)
	return true
}

// webInGit takes the Deployment's labels, its replicas and its image.
const webInGit = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, labels: {%s}}, spec: {replicas: %d,
  selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: main, image: %q}]}}}}`

const hpaInGit = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, %s}}`

func TestANightOfReappliesLeavesAWorkloadAsleep(t *testing.T) {
	forEachController(t, func(r *harness.Rig, git controller) {
		git.sync(webInGit, "", 3, "web:1")
		r.Policy("ScaleSchedule", "office", web+", "+office)
		r.At("Mon 20:00").Ping()
		r.Equal("whether a re-apply writes", git.sync(webInGit, "", 3, "web:1"), false)

		r.Equal("whether a new image is written", git.sync(webInGit, "", 3, "web:2"), true)
		r.Equal("size after that", r.Replicas("web"), 0)
		git.sync(webInGit, "", 5, "web:2")
		r.At("Mon 21:00").Ping()
		r.Equal("size after a new one in Git", r.Replicas("web"), 0)
		r.Equal("whether a re-apply writes", git.sync(webInGit, "", 5, "web:2"), false)
		r.Contains(r.Ready(policy.ScaleSchedules, "office"), "True")
		r.Equal("replicas saved", savingsOf(r.Bed, "office").Current.Replicas, 5)
		r.AtRest()

		r.At("Tue 08:00").Ping()
		r.Equal("in the morning", r.Run("get", "deployment/web", "-o=jsonpath={.spec.replicas} {..image}"), "5 web:2")
		git.sync(webInGit, "", 2, "web:2")
		r.Equal("size after a new one by day", r.Replicas("web"), 2)
	})
}

func TestPeopleWorkAsUsualUnderAGitOpsController(t *testing.T) {
	r := scaling(t)
	git := newController(r.Bed, "kustomize-controller")
	git.sync(webInGit, "", 3, "web:1")
	r.Policy("ScaleSchedule", "office", web+", "+office)
	r.At("Mon 20:00").Ping()
	for i, size := range []int{1, 3, 0} {
		r.Run("scale", "deployment/web", fmt.Sprint("--replicas=", size), "--as", git.name())
		git.sync(webInGit, "", 3, fmt.Sprint("web:", i+2))
		r.At("Mon 21:00").Ping()
		r.Equal("size after kubectl scale and a new image", r.Replicas("web"), size)
		r.Equal("the original", webLabels(r)[v1alpha1.LabelSavedReplicas], "3")
		r.Contains(r.Ready(policy.ScaleSchedules, "office"), "True")
	}

	r.Contains(git.upkeep("wake", "--for", "1h", "deployment/web"), "0 -> 3", "exit 0")
	git.sync(webInGit, "", 4, "web:9")
	r.Equal("a new size in Git, while it is woken", r.Replicas("web"), 4)
	r.At("Mon 22:00").Ping()
	git.sync(webInGit, "", 4, "web:9")
	r.Equal("size when the wake has ended", r.Replicas("web"), 0)
	r.Contains(git.upkeep("restore"), "0 -> 4", "exit 0")

	r.At("Tue 20:00").Ping()
	controller{cliUser: git.cliUser, manager: "helm"}.sync(webInGit, "", 2, "web:9")
	r.Equal("size after a person's deploy", r.Replicas("web"), 2)

	r.At("Wed 20:00").Ping()
	git.sync(webInGit, `upkeep.dev/keep: "true"`, 2, "web:9")
	r.Equal("size once Git has marked it keep", r.Replicas("web"), 2)
	git.sync(webInGit, "", 2, "web:9")

	r.At("Thu 20:00").Ping()
	r.Run("delete", "deployment/web", "--as", git.name())
	r.Equal("Deployments after one is pruned", r.Names(kube.Deployments), "[]")
}

func TestAHoldOutlastsReapplies(t *testing.T) {
	forEachController(t, func(r *harness.Rig, git controller) {
		bounds := func() string { return r.Run("get", "hpa/web", "-o=jsonpath={.spec.minReplicas}-{.spec.maxReplicas}") }
		r.Deployment("web", 2)
		git.sync(hpaInGit, "minReplicas: 2, maxReplicas: 50")
		r.Policy("ScaleSchedule", "office", web+`, rules: [`+sale+`]`)
		r.At("Mon 06:00").Ping()
		r.Equal("whether a re-apply writes", git.sync(hpaInGit, "minReplicas: 2, maxReplicas: 50"), false)

		git.sync(hpaInGit, "minReplicas: 3, maxReplicas: 60")
		r.Equal("bounds after a higher maximum in Git", bounds(), "40-60")
		r.Ping()
		r.AtRest()
		git.sync(hpaInGit, "minReplicas: 3, maxReplicas: 10")
		r.Equal("bounds after a maximum below the hold", bounds(), "40-60")
		r.At("Mon 07:00").Ping()
		r.Equal("whether a re-apply writes", git.sync(hpaInGit, "minReplicas: 3, maxReplicas: 10"), false)
		r.Contains(r.Ready(policy.ScaleSchedules, "office"), "True")
		r.At("Wed 06:00").Ping()
		r.Equal("bounds after the hold", bounds(), "3-10")
	})
}

const (
	podOfDaemonSet = `selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}], %s}}`
	kedaTarget     = `scaleTargetRef: {name: it}, triggers: [{type: cron, metadata: {}}], `
)

// kindsInGit have a size, in the spec or the annotations, as Git has it in the evening, and after a change at night.
var kindsInGit = map[string]struct {
	resource            kube.Resource
	sleep, rule         string
	annotations, spec   string
	evening, afterwards string
}{
	"StatefulSet": {
		resource: kube.StatefulSets, spec: strings.Replace(podOfDaemonSet, "%s", "", 1) + ", %s",
		evening: "replicas: 2", afterwards: "replicas: 3",
	},
	"CronJob": {
		resource: kube.CronJobs, spec: `schedule: "@hourly", jobTemplate: {spec: {template: ` + harness.PodTemplate + `}}, %s`,
		evening: "suspend: false", afterwards: "suspend: false, startingDeadlineSeconds: 60",
	},
	"DaemonSet": {
		resource: kube.DaemonSets, spec: podOfDaemonSet, evening: "nodeSelector: {pool: a}", afterwards: "nodeSelector: {pool: b}",
	},
	"ScaledObject's bounds": {
		resource: harness.ScaledObjects, rule: "minReplicas: 20", spec: kedaTarget + "%s",
		evening: "minReplicaCount: 2", afterwards: "minReplicaCount: 3, maxReplicaCount: 10",
	},
	"ScaledObject's pause": {
		resource: harness.ScaledObjects, annotations: "autoscaling.keda.sh/paused-replicas: %q", spec: kedaTarget,
		evening: "2", afterwards: "3",
	},
	"Cluster's instances": {
		resource: harness.PostgresClusters, rule: "replicas: 1", spec: "storage: {size: 1Gi}, %s",
		evening: "instances: 3", afterwards: "instances: 2",
	},
	"Cluster's hibernation": {
		resource: harness.PostgresClusters, annotations: `cnpg.io/hibernation: "off"`, spec: "storage: {size: 1Gi}, %s",
		evening: "instances: 3", afterwards: "instances: 2",
	},
	"a field that sleeps": {
		resource: harness.Caches, sleep: harness.CacheSleep, spec: "%s",
		evening: "runtime: {paused: false}", afterwards: `runtime: {paused: "no"}`,
	},
	"a field that leaves Git": {
		resource: harness.Caches, sleep: harness.CacheSleep, spec: "%s",
		evening: "runtime: {paused: false}", afterwards: "runtime: {size: 1}",
	},
	"/scale": {
		resource: workers, rule: "replicas: 1", spec: "datasource: {drive_name: a, url: b, username: c, password: d}, %s",
		evening: "replicas: 4", afterwards: "replicas: 5",
	},
}

func TestEachKindStaysResizedAndWakesAsGitHasIt(t *testing.T) {
	for name, c := range kindsInGit {
		t.Run(name, func(t *testing.T) {
			r := scaling(t)
			grantWorkers(r.Bed, "system:serviceaccount:"+harness.Home+":upkeep-scale")
			git := newController(r.Bed, "kustomize-controller")
			manifest := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: it, annotations: {%s}}, spec: {%s}}",
				c.resource.TypeMeta().APIVersion, c.resource.Kind, c.annotations, c.spec)
			r.Deployment("it", 1)
			git.sync(manifest, c.evening)
			r.Policy("ScaleSchedule", "office", `targets: [%s], rules: [%s, {name: night, schedule: "0 20 * * *", %s}]`,
				harness.All(c.resource, c.sleep), morning, cmp.Or(c.rule, "replicas: 0"))
			r.At("Mon 20:00").Ping()
			r.Contains(r.Reported(), "Scaled")
			r.Equal("whether a re-apply writes", git.sync(manifest, c.evening), false)

			git.sync(manifest, c.afterwards)
			r.At("Mon 21:00").Ping()
			r.Contains(r.Ready(policy.ScaleSchedules, "office"), "True")
			r.Equal("whether a re-apply writes after a change", git.sync(manifest, c.afterwards), false)
			r.Reported()
			r.At("Tue 08:00").Ping()
			r.Contains(r.Reported(), "Scaled")
			r.Equal("whether the morning differs from Git", git.sync(manifest, c.afterwards), false)
			r.Equal("the label that would hold it", harness.Get[kube.Metadata](r.Bed, c.resource, "it").Labels[v1alpha1.LabelResizedBy], "")
		})
	}
}

func TestWithoutThePolicyEachKindSaysThatItWasReverted(t *testing.T) {
	for name, c := range kindsInGit {
		t.Run(name, func(t *testing.T) {
			r := scaling(t)
			grantWorkers(r.Bed, "system:serviceaccount:"+harness.Home+":upkeep-scale")
			git := newController(r.Bed, "kustomize-controller")
			manifest := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: it, labels: {%s}, annotations: {%s}}, spec: {%s}}",
				c.resource.TypeMeta().APIVersion, c.resource.Kind, withoutPolicy, c.annotations, c.spec)
			r.Deployment("it", 1)
			git.sync(manifest, c.evening)
			r.Policy("ScaleSchedule", "office", `targets: [%s], rules: [%s, {name: night, schedule: "0 20 * * *", %s}]`,
				harness.All(c.resource, c.sleep), morning, cmp.Or(c.rule, "replicas: 0"))
			r.At("Mon 20:00").Ping()
			r.Equal("whether a re-apply writes", git.sync(manifest, c.evening), true)
			r.At("Mon 20:10").Ping()
			r.Contains(r.Ready(policy.ScaleSchedules, "office"), "False Reverted", "its Kustomization has put")
			r.AtRest()
			r.At("Tue 08:00").Ping()
			r.Contains(r.Ready(policy.ScaleSchedules, "office"), "True")
		})
	}
}

func TestRevertedNamesTheSourceAndDoctorItsLines(t *testing.T) {
	for manager, c := range map[string]struct{ labels, source, lines string }{
		"kustomize-controller": {
			"kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: flux-system",
			"Kustomization flux-system/apps", `- {paths: [/spec/replicas], target: {kind: Deployment, name: "web"}}`,
		},
		"helm-controller": {
			"helm.toolkit.fluxcd.io/name: shop, helm.toolkit.fluxcd.io/namespace: releases", "HelmRelease releases/shop", "driftDetection:",
		},
		"argocd-controller": {"argocd.argoproj.io/instance: team_shop", "Application team/shop", "managedFieldsManagers: [upkeep]"},
	} {
		t.Run(manager, func(t *testing.T) {
			r := scaling(t)
			git, labels := newController(r.Bed, manager), withoutPolicy+", "+c.labels
			git.sync(webInGit, labels, 3, "web:1")
			r.Policy("ScaleSchedule", "office", web+", "+office)
			r.At("Mon 20:00").Ping()
			git.sync(webInGit, labels, 3, "web:1")
			r.At("Mon 20:10").Event(kube.Deployments, "web")
			r.Contains(r.Ready(policy.ScaleSchedules, "office"), "False Reverted", c.source, "upkeep doctor")
			r.Equal("replicas saved", savings.CurrentOf(savingsOf(r.Bed, "office")).Replicas, 0)
			r.Equal("the rule's outcome", scaleStatus(r).Rule("night").Outcome, v1alpha1.RuleApplied)
			r.Contains(git.upkeep("doctor", "--kubeconfig", r.Kubeconfig),
				c.source+" has undone the resize of Deployment "+r.NS+"/web", "add these lines to the spec of "+c.source, c.lines, "exit 1")

			r.Run("scale", "deployment/web", "--replicas=0")
			r.At("Mon 21:00").Ping()
			r.Contains(r.Ready(policy.ScaleSchedules, "office"), "True")
		})
	}
}

func TestAServerSideDeployMeetsNoConflictWhileASlotGoesOn(t *testing.T) {
	r := scaling(t)
	editor := newEditor(r.Bed)
	deploy := func(replicas int) error {
		_, err := r.Kubectl(r.Ctx, "---\n"+fmt.Sprintf(webInGit, "", replicas, "web:1"),
			"apply", "--server-side", "-f-", "-n", r.NS, "--as", editor.name())
		return err
	}
	r.Must(deploy(3))
	r.Deployment("slow", 3)
	r.Policy("ScaleSchedule", "office", "targets: [%s], %s", harness.All(kube.Deployments), office)
	var conflict error
	r.Before(http.MethodPatch, "/deployments/slow", func() {
		conflict = testbed.Poll(r.Ctx, 5*time.Second, func() error {
			return cmp.Or(harness.Want("size", r.Replicas("web"), 0), harness.Want("owned", upkeepOwnsTheSpec(r, kube.Deployments, "web"), false))
		})
		conflict = cmp.Or(conflict, deploy(4))
	})
	r.At("Mon 20:00").Ping()
	r.Must(conflict)
	r.Equal("sizes", fmt.Sprint(r.Replicas("web"), r.Replicas("slow")), "4 0")
}

func TestAPolicyIsNotCurrentUntilUpkeepHasSeenIt(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "office", web+", "+office)
	r.Equal("observedGeneration of a new policy", scaleStatus(r).ObservedGeneration, -1)
	r.Ping()
	r.Equal("observedGeneration after a pass", scaleStatus(r).ObservedGeneration, 1)
}
