// Code generated from internal/catalog by `make generate`. DO NOT EDIT.

package cleanup

// +kubebuilder:rbac:groups="batch",resources=cronjobs,verbs=get;list
// +kubebuilder:rbac:groups="batch",resources=jobs,verbs=get;list;delete
