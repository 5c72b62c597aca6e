package catalog

import (
	"slices"

	"upkeep.dev/upkeep/internal/kube"
)

// The usual verbs. A function that reads a kind ahead of a slot also watches it.
var (
	toResize      = []string{"get", "list", "patch"}
	toResizeAhead = []string{"get", "list", "watch", "patch"}
	toDelete      = []string{"get", "list", "delete"}
	toExpire      = []string{"get", "list", "patch", "delete"}
	toBackUp      = []string{"get", "list", "watch", "create", "patch", "delete"}
	// An admission policy holds backup to the PVCs and Clusters of its own drills.
	toDrill  = []string{"get", "list", "watch", "create", "delete"}
	toFollow = []string{"list", "watch"}
	toGet    = []string{"get"}
)

// podUsers have pods or pod templates. cleanup may always list Jobs, CronJobs and BackupSchedules.
var podUsers = []kube.Resource{
	kube.Pods, kube.ReplicationControllers, kube.Deployments, kube.StatefulSets, kube.DaemonSets, kube.ReplicaSets,
}

// Kubernetes' own workloads.
var (
	Deployments = add(Kind{
		Resource: kube.Deployments,
		Scale:    Rights{Verbs: toResizeAhead},
		Backup:   Rights{Verbs: toGet},
		Resizing: &Resizing{Fields: []string{"replicas"}, HasReplicas: true},
	})
	StatefulSets = add(Kind{
		Resource: kube.StatefulSets,
		Scale:    Rights{Verbs: toResizeAhead},
		Backup:   Rights{Verbs: toGet},
		Resizing: &Resizing{Fields: []string{"replicas"}, HasReplicas: true},
	})
	DaemonSets = add(Kind{
		Resource: kube.DaemonSets,
		Scale:    Rights{Verbs: toResize, OptIn: "daemonsets"},
		Backup:   Rights{Verbs: toGet},
		Resizing: &Resizing{
			Switch:      []string{"spec", "template", "spec", "nodeSelector", "upkeep.dev/asleep"},
			Annotations: []string{"deprecated.daemonset.template.generation"}, // the API server counts it up
		},
	})
	Autoscalers = add(Kind{
		Resource: kube.Autoscalers,
		Scale:    Rights{Verbs: slices.Concat(toResizeAhead, []string{"create", "update", "delete"})},
		Resizing: &Resizing{Fields: []string{"minReplicas", "maxReplicas"}},
	})
	CronJobs = add(Kind{
		Resource: kube.CronJobs,
		Scale:    Rights{Verbs: toResizeAhead},
		Cleanup:  Rights{Verbs: []string{"get", "list"}},
		Resizing: &Resizing{Fields: []string{"suspend"}},
	})
	Jobs = add(Kind{
		Resource: kube.Jobs,
		Scale:    Rights{Verbs: []string{"get", "list", "watch"}}, // for afterJob
		Cleanup:  Rights{Verbs: toDelete},
		Backup:   Rights{Verbs: toBackUp},
		IsBackup: true,
	})
	Pods = add(Kind{
		Resource: kube.Pods,
		Cleanup:  Rights{Verbs: toDelete, OptIn: "pods"},
	})
)

// Kubernetes' own kinds that expire by age.
var (
	Namespaces = add(Kind{
		Resource: kube.Namespaces,
		Cleanup: Rights{
			Verbs: toExpire, OptIn: "namespaces", ListsBackups: true,
			AlsoLists: []kube.Resource{kube.PVCs, kube.Deployments, kube.StatefulSets, kube.ReplicaSets, kube.ControllerRevisions},
		},
	})
	PVCs = add(Kind{
		Resource: kube.PVCs,
		Cleanup:  Rights{Verbs: toExpire, OptIn: "persistentvolumeclaims", AlsoLists: podUsers},
		Backup:   Rights{Verbs: toDrill},
	})
	ConfigMaps = add(Kind{
		Resource: kube.ConfigMaps,
		Cleanup:  Rights{Verbs: toExpire, OptIn: "configmaps", AlsoLists: podUsers},
	})
	Secrets = add(Kind{
		Resource: kube.Secrets,
		Cleanup: Rights{
			Verbs: toExpire, OptIn: "secrets", AlsoLists: slices.Concat(podUsers, []kube.Resource{kube.ServiceAccounts, kube.Ingresses}),
		},
	})
	ServiceAccounts = add(Kind{
		Resource: kube.ServiceAccounts,
		Cleanup:  Rights{Verbs: toExpire, OptIn: "serviceaccounts", AlsoLists: podUsers},
	})
)

// Other projects' workloads.
var (
	ScaledObjects = add(Kind{
		Resource: kube.Resource{Group: "keda.sh", Version: "v1alpha1", Kind: "ScaledObject", Plural: "scaledobjects"},
		Scale:    Rights{Verbs: toResize, OptIn: "keda"},
		Resizing: &Resizing{
			Fields: []string{"minReplicaCount", "maxReplicaCount"},
			Switch: []string{"metadata", "annotations", "autoscaling.keda.sh/paused-replicas"},
		},
	})
	PostgresClusters = add(Kind{
		Resource: kube.Resource{Group: "postgresql.cnpg.io", Version: "v1", Kind: "Cluster", Plural: "clusters"},
		Scale:    Rights{Verbs: toResize, OptIn: "cloudnative-pg"},
		Backup:   Rights{Verbs: toDrill},
		Resizing: &Resizing{
			Fields:      []string{"instances"},
			Switch:      []string{"metadata", "annotations", "cnpg.io/hibernation"},
			HasReplicas: true, SleepsByAnnotation: true,
		},
	})
	KnativeServices = add(Kind{
		Resource: kube.KnativeServices,
		Scale:    Rights{Verbs: []string{"get", "list"}, OptIn: "knative"},
		Resizing: &Resizing{Parts: Revisions},
	})
	Revisions = add(Kind{
		Resource: kube.Resource{Group: "serving.knative.dev", Version: "v1", Kind: "Revision", Plural: "revisions"},
		Scale:    Rights{Verbs: toResize, OptIn: "knative"},
		Resizing: &Resizing{
			Annotations: []string{
				"autoscaling.knative.dev/min-scale", "autoscaling.knative.dev/max-scale", "autoscaling.knative.dev/activation-scale",
			},
			// Serving copies a Revision's other annotations, and its labels, to its pods. A change would restart those.
			MarksPrefix: "autoscaling.knative.dev/upkeep-",
		},
	})
)

// Other projects' finished work.
var (
	PipelineRuns = add(Kind{
		Resource: kube.Resource{Group: "tekton.dev", Kind: "PipelineRun", Plural: "pipelineruns"},
		Cleanup:  Rights{Verbs: toDelete, OptIn: "tekton"},
	})
	TaskRuns = add(Kind{
		Resource: kube.Resource{Group: "tekton.dev", Kind: "TaskRun", Plural: "taskruns"},
		Cleanup:  Rights{Verbs: toDelete, OptIn: "tekton"},
	})
	Workflows = add(Kind{
		Resource: kube.Resource{Group: "argoproj.io", Kind: "Workflow", Plural: "workflows"},
		Cleanup:  Rights{Verbs: toDelete, OptIn: "argo-workflows"},
	})
)

// Other projects' backups and restores.
var (
	VolumeSnapshots = add(Kind{
		Resource:          kube.Resource{Group: "snapshot.storage.k8s.io", Version: "v1", Kind: "VolumeSnapshot", Plural: "volumesnapshots"},
		Backup:            Rights{Verbs: toBackUp},
		IsBackup:          true,
		OverdueIsHarmless: true,
	})
	VolumeGroupSnapshots = add(Kind{
		Resource:          kube.Resource{Group: "groupsnapshot.storage.k8s.io", Kind: "VolumeGroupSnapshot", Plural: "volumegroupsnapshots"},
		Backup:            Rights{Verbs: toBackUp},
		IsBackup:          true,
		OverdueIsHarmless: true,
	})
	VeleroBackups = add(Kind{
		Resource:          kube.Resource{Group: "velero.io", Version: "v1", Kind: "Backup", Plural: "backups"},
		Backup:            Rights{Verbs: []string{"get", "list", "watch", "create", "patch"}}, // Velero deletes them, on request
		IsBackup:          true,
		OverdueIsHarmless: true, // or at least, nothing can be done about it
	})
	DeleteBackupRequests = add(Kind{
		Resource: kube.Resource{Group: "velero.io", Version: "v1", Kind: "DeleteBackupRequest", Plural: "deletebackuprequests"},
		Backup:   Rights{Verbs: []string{"list", "watch", "create"}},
	})
	VeleroRestores = add(Kind{
		Resource: kube.Resource{Group: "velero.io", Version: "v1", Kind: "Restore", Plural: "restores"},
		Backup:   Rights{Verbs: toDrill},
	})
	PodVolumeRestores = add(Kind{
		Resource: kube.Resource{Group: "velero.io", Version: "v1", Kind: "PodVolumeRestore", Plural: "podvolumerestores"},
		Backup:   Rights{Verbs: []string{"list"}},
	})
	PostgresBackups = add(Kind{
		Resource: kube.Resource{Group: "postgresql.cnpg.io", Version: "v1", Kind: "Backup", Plural: "backups"},
		Backup:   Rights{Verbs: toBackUp},
		IsBackup: true,
	})
	NebulaBackups = add(Kind{
		Resource: kube.Resource{Group: "apps.nebula-graph.io", Version: "v1alpha1", Kind: "NebulaBackup", Plural: "nebulabackups"},
		Backup:   Rights{Verbs: toBackUp},
		IsBackup: true,
	})
	NebulaRestores = add(Kind{
		Resource: kube.Resource{Group: "apps.nebula-graph.io", Version: "v1alpha1", Kind: "NebulaRestore", Plural: "nebularestores"},
		Backup:   Rights{Verbs: toFollow},
	})
)
