// Code generated from internal/catalog by `make generate`. DO NOT EDIT.

package backup

// +kubebuilder:rbac:groups="apps",resources=deployments,verbs=get
// +kubebuilder:rbac:groups="apps",resources=statefulsets,verbs=get
// +kubebuilder:rbac:groups="apps",resources=daemonsets,verbs=get
// +kubebuilder:rbac:groups="batch",resources=jobs,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups="postgresql.cnpg.io",resources=clusters,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups="snapshot.storage.k8s.io",resources=volumesnapshots,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="groupsnapshot.storage.k8s.io",resources=volumegroupsnapshots,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="velero.io",resources=backups,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups="velero.io",resources=deletebackuprequests,verbs=list;watch;create
// +kubebuilder:rbac:groups="velero.io",resources=restores,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups="velero.io",resources=podvolumerestores,verbs=list
// +kubebuilder:rbac:groups="postgresql.cnpg.io",resources=backups,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="apps.nebula-graph.io",resources=nebulabackups,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="apps.nebula-graph.io",resources=nebularestores,verbs=list;watch
