package diff

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup"
	"upkeep.dev/upkeep/internal/cli/cluster"
	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// This file works out what the API server would hold once the files were applied. It takes no right to write.

func draftsOf(ctx context.Context, c *cluster.Cluster, objects []*manifest.Object) (kube.Drafts, error) {
	drafts := kube.Drafts{}
	for _, object := range objects {
		kind, isOurs := policy.KindNamed(object.GetKind())
		if !isOurs {
			kind = kube.PingSources
		}
		if err := addDraft(ctx, c, drafts, kind, &object.Unstructured); err != nil {
			return nil, err
		}
	}
	if len(drafts[policy.ClusterBackupSchedules]) == 0 {
		return drafts, nil
	}

	// A ClusterBackupSchedule acts only through the schedules that it keeps.
	env := c.Env
	env.Kube = env.Kube.WithDrafts(maps.Clone(drafts))
	schedules, err := backup.SchedulesToKeep(ctx, env, c.Namespace)
	for _, s := range schedules {
		isOfDraft := func(d *unstructured.Unstructured) bool { return d.GetName() == s.Name }
		if err == nil && slices.ContainsFunc(drafts[policy.ClusterBackupSchedules], isOfDraft) {
			err = addSchedule(ctx, c, drafts, s)
		}
	}
	return drafts, err
}

func addSchedule(ctx context.Context, c *cluster.Cluster, drafts kube.Drafts, s *v1alpha1.BackupSchedule) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(s)
	if err != nil {
		return err
	}
	return addDraft(ctx, c, drafts, policy.BackupSchedules, &unstructured.Unstructured{Object: fields})
}

// addDraft gives the stored object the wanted spec, as an edit does, or makes a new one. An equal spec needs no draft.
func addDraft(ctx context.Context, c *cluster.Cluster, drafts kube.Drafts, kind kube.Resource, wanted *unstructured.Unstructured) error {
	draft, err := kube.Find[unstructured.Unstructured](ctx, c.Env.Kube, kind.Of(wanted))
	if err != nil {
		return fmt.Errorf("diff takes the right to read what the files would replace: %w", err)
	}
	now := metav1.NewTime(c.Env.Now())
	if draft == nil {
		draft = wanted.DeepCopy()
		draft.SetUID(uuid.NewUUID())
		draft.SetCreationTimestamp(now)
		draft.SetGeneration(0)
	} else if equality.Semantic.DeepEqual(draft.Object["spec"], wanted.Object["spec"]) {
		return nil
	}
	draft.Object["spec"] = wanted.Object["spec"]
	draft.SetGeneration(draft.GetGeneration() + 1)
	draft.SetManagedFields(append(draft.GetManagedFields(), metav1.ManagedFieldsEntry{Time: &now}))
	drafts[kind] = append(drafts[kind], draft)
	return nil
}
