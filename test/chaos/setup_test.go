package chaos

import (
	"time"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

const (
	// The CleanupPolicy deletes the Jobs whose names have this prefix, this long after they finish.
	cleanupPrefix = "chore-"
	ttl           = 2 * time.Second

	// This Deployment has an autoscaler of the same name.
	autoscaledName           = "scaled"
	autoscalerOriginalBounds = "2-10"

	// This StatefulSet loses the PVC of each pod that goes.
	statefulName = "stateful"
	statefulSize = 3

	// This custom resource is resized through its /scale subresource.
	workerName         = "worker"
	workerOriginalSize = "4"
)

var (
	backupSchedules = []string{"db-a", "db-b", "db-c"}

	workers = kube.Resource{
		Group: "ds.apache.dolphinscheduler.dev", Version: "v1alpha1", Kind: "DSWorker", Plural: "dsworkers",
	}
)

// createObjects gives each of the four functions its policies and targets.
func (s *simulation) createObjects() {
	s.createScaleTargets()
	s.environment = newEnvironment(s)
	s.Policy("CleanupPolicy", "ttl",
		`namePattern: "%[1]s*", succeeded: {ttl: %[2]s}, failed: {ttl: %[2]s}`, cleanupPrefix, ttl)
	s.createExpiryPolicies()
	s.createDrills()
	s.createHooks()
	for _, name := range backupSchedules {
		s.Policy("BackupSchedule", name, `
  schedule: "*/3 * * * * *",
  retention: {keepLast: 2},
  template: {apiVersion: batch/v1, kind: Job, spec: {template: %s}}`, harness.PodTemplate)
	}
	for name, cluster := range members {
		s.addMember(name, cluster)
	}
}

func (s *simulation) createScaleTargets() {
	for _, name := range []string{"web-0", "web-1", "web-2"} {
		s.originalReplicas[name] = 3
		s.Deployment(name, 3)
		s.createScaleSchedule(kube.Deployments, name, 0)
	}

	s.Workload("StatefulSet", statefulName, statefulSize)
	s.Patch(s.Ref(kube.StatefulSets, statefulName), "spec: {persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}}")
	s.createScaleSchedule(kube.StatefulSets, statefulName, 0)

	s.Deployment(autoscaledName, 3)
	s.Apply(`
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: %[1]s}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}
  minReplicas: 2
  maxReplicas: 10`, autoscaledName)
	s.createScaleSchedule(kube.Deployments, autoscaledName, 0)

	s.Apply(`
apiVersion: %s
kind: DSWorker
metadata: {name: %s}
spec:
  replicas: %s
  datasource: {drive_name: a, url: b, username: c, password: d}`,
		workers.TypeMeta().APIVersion, workerName, workerOriginalSize)
	// A DSWorker's schema refuses 0 replicas.
	s.createScaleSchedule(workers, workerName, 1)
}

// scaleCycle is how often the rules of createScaleSchedule repeat.
const scaleCycle = 6 * time.Second

func (s *simulation) createScaleSchedule(resource kube.Resource, name string, fewestReplicas int) {
	s.Policy("ScaleSchedule", name, `
  targets: [{apiVersion: %s, kind: %s, name: %s}],
  rules: [
    {name: down, schedule: "*/6 * * * * *", replicas: %d},
    {name: high, schedule: "2/6 * * * * *", minReplicas: 20},
    {name: up, schedule: "4/6 * * * * *", restore: true}]`,
		resource.TypeMeta().APIVersion, resource.Kind, name, fewestReplicas)
}

// addMember registers a member cluster, which Upkeep then reaches through a proxy that injects faults.
func (s *simulation) addMember(name string, cluster *testbed.Cluster) {
	member := harness.New(s.T, cluster).Namespace(s.NS, nil)
	injector := &faultInjector{simulation: s, cluster: cluster}
	proxy := member.Proxy(cluster.Config)
	proxy.SetHook(injector.handle)
	onlyThisNamespace := "matchLabels: {kubernetes.io/metadata.name: " + s.NS + "}"
	s.Apply("%s", testbed.MemberYAML(name, testbed.Kubeconfig(proxy.Config), onlyThisNamespace))
}
