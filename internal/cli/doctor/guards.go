package doctor

import (
	"context"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/internal/kube"
)

var (
	admissionPolicies = kube.ClusterScoped(admissionv1.GroupName, "v1",
		"ValidatingAdmissionPolicy", "validatingadmissionpolicies")
	admissionBindings = kube.ClusterScoped(admissionv1.GroupName, "v1",
		"ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings")
)

// guardsOf has the admission policies that hold each function, and the authors of its policies, to their rights.
var guardsOf = map[string][]string{
	"scale": {
		"upkeep-scale-author", "upkeep-scale-deletion", "upkeep-scale-awake", "upkeep-scale-guard",
		"upkeep-scale-autoscalers", "upkeep-limits", "upkeep-override-author",
	},
	"cleanup": {
		"upkeep-cleanup-author", "upkeep-cleanup-ttl", "upkeep-cleanup-announcement", "upkeep-cleanup-guard", "upkeep-limits",
	},
	"backup": {"upkeep-backup-author", "upkeep-backup-drill-author", "upkeep-backup-guard", "upkeep-limits"},
	"spread": {"upkeep-spread-author", "upkeep-spread-guard"},
}

func (e *examination) checkGuards(ctx context.Context) (string, error) {
	hosts, err := e.hosts()
	if len(hosts) == 0 {
		return "", err
	}
	guards := sets.New[string]()
	for _, h := range hosts {
		for _, function := range h.functions {
			guards.Insert(guardsOf[function]...)
		}
	}
	for _, name := range sets.List(guards) {
		if err := e.checkGuard(ctx, name); err != nil {
			return "", err
		}
	}
	if h, isRunning := hostOf(hosts, "scale"); isRunning && len(e.findings) == 0 {
		err = e.tryScalesGuard(ctx, h)
	}
	return fmt.Sprintf("all %d admission policies are in force", guards.Len()), err
}

func (e *examination) checkGuard(ctx context.Context, name string) error {
	guard, err := kube.Find[metav1.PartialObjectMetadata](ctx, e.Kube, admissionPolicies.Ref("", name))
	if err != nil {
		return err
	}
	binding, err := kube.Find[admissionv1.ValidatingAdmissionPolicyBinding](ctx, e.Kube, admissionBindings.Ref("", name))
	switch {
	case err != nil:
		return err
	case guard == nil:
		e.note(Problem, "admission policy "+name+" is missing", reinstall)
	case binding == nil || !slices.Contains(binding.Spec.ValidationActions, admissionv1.Deny):
		e.note(Problem, "admission policy "+name+" has no binding that denies", reinstall)
	}
	return nil
}

// tryScalesGuard finds out whether the guards know scale's account. It has that account try, in a dry run,
// something that its role allows and the guards do not: to create an autoscaler that no policy owns.
func (e *examination) tryScalesGuard(ctx context.Context, h host) error {
	asScale, err := e.As(h.user())
	if err != nil {
		return err
	}
	err = asScale.TryCreate(ctx, kube.Autoscalers, &autoscalingv2.HorizontalPodAutoscaler{
		TypeMeta:   kube.Autoscalers.TypeMeta(),
		ObjectMeta: metav1.ObjectMeta{Namespace: e.Home, GenerateName: "upkeep-doctor-"},
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "none"},
			MaxReplicas:    1,
		},
	})
	switch {
	case err == nil:
		e.note(Problem, "the guards do not know "+h.user()+", which may therefore change more than sizes",
			"run scale as upkeep-scale or upkeep, with no role but its own, and "+reinstall)
	case !kube.IsRefusedByAdmissionPolicy(err):
		return fmt.Errorf("whether the guards know scale's account: %w", err)
	}
	return nil
}
