package importer

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/cli/shell"
	"upkeep.dev/upkeep/internal/kube"
)

// This file reads the Secret in which kube-green keeps the original sizes while a namespace sleeps.

func sleepSecretName(sleepInfo string) string {
	return "sleepinfo-" + sleepInfo
}

// restorePatches are merge patches that undo the sleep, by kind and then by name.
type restorePatches map[string]map[string]string

// carryOverFromSecret refuses a SleepInfo whose originals would be lost, since 0 would be saved in their place.
func (c *conversion) carryOverFromSecret(targets []v1alpha1.Target) error {
	if c.Cluster == nil {
		c.Warnings = append(c.Warnings, switchByDay)
		return nil
	}
	name := sleepSecretName(c.source.GetName())
	operation, _, _ := unstructured.NestedString(c.source.Object, "status", "operation")
	secret := c.find(kube.Secrets, c.source.GetNamespace(), name)
	if secret == nil && operation == "SLEEP" {
		return fmt.Errorf("it is asleep, and Secret %s with the original sizes cannot be read; import it by day", name)
	}
	if secret == nil {
		return nil
	}
	var decoded corev1.Secret
	if err := secret.Into(&decoded); err != nil {
		return err
	}
	patches, err := readRestorePatches(decoded.Data)
	if err != nil {
		return fmt.Errorf("its Secret %s does not hold the original sizes in a known form; import it by day", name)
	}
	for _, kind := range slices.Sorted(maps.Keys(patches)) {
		for _, name := range slices.Sorted(maps.Keys(patches[kind])) {
			c.carryOverPatch(schema.ParseGroupKind(kind), name, patches[kind][name], targets)
		}
	}
	return nil
}

// readRestorePatches also reads the two lists that kube-green wrote before it had patches.
func readRestorePatches(data map[string][]byte) (restorePatches, error) {
	patches := restorePatches{}
	var errs []error
	if text := data["original-resource-info"]; len(text) > 0 {
		var read restorePatches
		errs = append(errs, json.Unmarshal(text, &read))
		maps.Copy(patches, read)
	}
	for key, kind := range map[string]kube.Resource{"deployment-replicas": kube.Deployments, "cronjobs-info": kube.CronJobs} {
		if len(data[key]) == 0 {
			continue
		}
		var originals []struct {
			Name string `json:"name"`
			sizeSpec
		}
		errs = append(errs, json.Unmarshal(data[key], &originals))
		byName := map[string]string{}
		for _, original := range originals {
			patch, _ := json.Marshal(sized{Spec: original.sizeSpec}) // numbers and booleans always marshal
			byName[original.Name] = string(patch)
		}
		patches[kind.GroupKind().String()] = byName
	}
	return patches, errors.Join(errs...)
}

// carryOverPatch saves a size for Upkeep where a label can say it. Anything else it gives back at once.
func (c *conversion) carryOverPatch(kind schema.GroupKind, name, patch string, targets []v1alpha1.Target) {
	namespace := c.source.GetNamespace()
	var original sized
	_ = json.Unmarshal([]byte(patch), &original) // one that is not about a size is applied as it is
	hasSize := original.Spec.Replicas != nil || original.Spec.Suspend != nil
	isPlain := slices.ContainsFunc([]kube.Resource{kube.Deployments, kube.StatefulSets, kube.CronJobs},
		func(plain kube.Resource) bool { return plain.GroupKind() == kind })
	// A patch of the user's own may have left it at any size.
	hasOwnPatch := c.hasPatchFor(kind) && !slices.ContainsFunc(targets, func(t v1alpha1.Target) bool { return t.Kind == kind.Kind })
	if isPlain && hasSize && !hasOwnPatch {
		workload := c.byName[objectName{kind, namespace, name}]
		// kube-green leaves alone what has been deleted or resized since it fell asleep.
		if workload == nil || !sizeOf(workload).isAsleep() {
			return
		}
		if save, hasLabels := saveOriginal(workload, original.Spec); hasLabels && isTargeted(workload, targets) {
			c.carryOver = append(c.carryOver, save)
			return
		}
	}
	// The Secret is its namespace's to write. kube-green would have applied only what the SleepInfo has a patch for.
	if !isPlain && !c.hasPatchFor(kind) {
		return
	}
	c.warn("the steps wake %s %s, and it stays awake until its next slot", kind.Kind, name)
	object := strings.ToLower(kind.String()) + "/" + name
	c.carryOver = append(c.carryOver,
		Command{"kubectl", "patch", "-n", namespace, shell.FieldManager, "--type=merge", "-p", patch, "--", object})
}

func (c *conversion) hasPatchFor(kind schema.GroupKind) bool {
	var old struct {
		Spec sleepInfoSpec `json:"spec"`
	}
	_ = c.source.Into(&old) // its spec has been decoded before
	return slices.ContainsFunc(old.Spec.Patches, func(p sleepPatch) bool { return schema.GroupKind(p.Target) == kind })
}

// isTargeted is false for a workload that the SleepInfo has let go since it fell asleep.
func isTargeted(workload *manifest.Object, targets []v1alpha1.Target) bool {
	return slices.ContainsFunc(targets, func(target v1alpha1.Target) bool {
		if target.Kind != workload.GetKind() || target.Name != "" {
			return target.Kind == workload.GetKind() && target.Name == workload.GetName()
		}
		selector, err := metav1.LabelSelectorAsSelector(target.Selector)
		isExcepted := slices.Contains(target.Except, v1alpha1.Exception{Name: workload.GetName()})
		return err == nil && !isExcepted && selector.Matches(labels.Set(workload.GetLabels()))
	})
}
