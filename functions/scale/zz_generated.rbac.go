// Code generated from internal/catalog by `make generate`. DO NOT EDIT.

package scale

// +kubebuilder:rbac:groups="apps",resources=deployments,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups="apps",resources=statefulsets,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups="autoscaling",resources=horizontalpodautoscalers,verbs=get;list;watch;patch;create;update;delete
// +kubebuilder:rbac:groups="batch",resources=cronjobs,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups="batch",resources=jobs,verbs=get;list;watch
