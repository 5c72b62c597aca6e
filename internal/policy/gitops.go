package policy

import (
	"cmp"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The kinds by which Flux and Argo CD apply what is in Git.
const (
	Kustomization = "Kustomization"
	HelmRelease   = "HelmRelease"
	Application   = "Application"
)

// A GitOpsSource is an object of one of those kinds. Its name is empty if what it has applied does not say.
type GitOpsSource struct{ Kind, Namespace, Name string }

func (s GitOpsSource) String() string {
	if s.Name == "" {
		return "its " + s.Kind
	}
	return s.Kind + " " + path.Join(s.Namespace, s.Name)
}

// GitOpsSourceOf returns the one for which a field manager writes to an object, or nil for any other manager.
func GitOpsSourceOf(object metav1.Object, manager string) *GitOpsSource {
	labels := object.GetLabels()
	switch {
	case manager == "kustomize-controller":
		return &GitOpsSource{Kustomization, labels["kustomize.toolkit.fluxcd.io/namespace"], labels["kustomize.toolkit.fluxcd.io/name"]}
	case manager == "helm-controller":
		return &GitOpsSource{HelmRelease, labels["helm.toolkit.fluxcd.io/namespace"], labels["helm.toolkit.fluxcd.io/name"]}
	case !slices.Contains(argoManagers, manager):
		return nil
	}
	tracked, _, _ := strings.Cut(object.GetAnnotations()[argoTrackingID], ":")
	application := cmp.Or(tracked, labels[argoInstanceLabel], labels[InstanceLabel])
	if namespace, name, isElsewhere := strings.Cut(application, "_"); isElsewhere { // than in Argo CD's own namespace
		return &GitOpsSource{Application, namespace, name}
	}
	return &GitOpsSource{Kind: Application, Name: application}
}
