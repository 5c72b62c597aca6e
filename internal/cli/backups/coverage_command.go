package backups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/kinds"
	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/internal/cli/cluster"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/wording"
)

func runCoverage(ctx context.Context, p *program.Program, check bool) error {
	c, err := p.Connect(ctx)
	if err != nil {
		return err
	}
	lines, err := ReadCoverage(ctx, c)
	if err != nil {
		return err
	}
	if len(lines) == 0 {
		p.Warn("found no data in %s", c.NamespaceInWords())
	}
	err = p.PrintResult(lines, func() { printCoverage(p, lines, c.Env.Now()) })
	if lacking := slices.DeleteFunc(lines, Coverage.IsInOrder); check && len(lacking) > 0 {
		return errors.Join(err, fmt.Errorf(`no recent backup is known of %s; annotate what needs none with %s: "false"`,
			wording.Count(len(lacking), "object"), v1alpha1.AnnotationBackup))
	}
	return err
}

// ReadCoverage takes a few lists, however much data there is.
func ReadCoverage(ctx context.Context, c *cluster.Cluster) ([]Coverage, error) {
	data, err := listData(ctx, c)
	if err != nil {
		return nil, err
	}
	schedules, err := ObserveSchedules(ctx, c, "")
	if err != nil {
		return nil, err
	}
	return CoverageOf(data, append(schedules, veleroSchedulesElsewhere(ctx, c)...), c.Env.Now()), nil
}

// listData leaves out the copies that drills make.
func listData(ctx context.Context, c *cluster.Cluster) ([]Data, error) {
	q := kube.Query{Namespace: c.Namespace}
	pvcs, err := kube.List(ctx, c.Env.Kube, kube.PVCs, q, func(stored *corev1.PersistentVolumeClaim) (Data, bool) {
		pvc, isOriginal := run.ReadPVC(stored)
		return Data{Ref: kube.PVCs.Of(stored), PVC: pvc}, isOriginal
	})
	if err != nil {
		return nil, err
	}
	// The volumes of a Cluster that is excluded, or is a drill's, share its lot.
	excluded, copies := sets.New[kube.Ref](), sets.New[kube.Ref]()
	clusters, err := kube.List(ctx, c.Env.Kube, kinds.PostgresClusters, q, func(stored *kube.Metadata) (Data, bool) {
		cluster, isOriginal := run.ReadPVC(&corev1.PersistentVolumeClaim{ObjectMeta: stored.ObjectMeta})
		ref := kinds.PostgresClusters.Of(stored)
		if cluster.HasVolume = true; cluster.IsExcluded {
			excluded.Insert(ref)
		}
		if !isOriginal {
			copies.Insert(ref)
		}
		return Data{Ref: ref, PVC: cluster}, isOriginal
	})
	if apierrors.IsForbidden(err) {
		c.Warn("you may not list CloudNativePG Clusters, so only their PVCs are shown")
	} else if kube.IgnoreNotFound(err) != nil {
		return nil, err
	}
	var data []Data
	for _, d := range slices.Concat(pvcs, clusters) {
		cluster := kinds.PostgresClusters.Ref(d.Ref.Namespace, d.postgresCluster())
		if d.IsExcluded = d.IsExcluded || excluded.Has(cluster); !copies.Has(cluster) {
			data = append(data, d)
		}
	}
	slices.SortStableFunc(data, func(a, b Data) int { return strings.Compare(a.Ref.Namespace, b.Ref.Namespace) })
	return data, nil
}

// veleroSchedulesElsewhere are in Velero's namespace, and may back up the one that was asked for. Many users may not see them.
func veleroSchedulesElsewhere(ctx context.Context, c *cluster.Cluster) (schedules []*run.Schedule) {
	if c.Namespace == "" {
		return nil
	}
	stored, _ := policy.List[v1alpha1.BackupSchedule](ctx, c.Env.Kube, policy.BackupSchedules, kube.Query{})
	for _, s := range stored {
		if s.Object.Namespace != c.Namespace && kinds.IsVelero(s.Object.Spec.Template) {
			schedules = append(schedules, run.Parse(s.Object, policy.Followed{}))
		}
	}
	return schedules
}

func printCoverage(p *program.Program, lines []Coverage, now time.Time) {
	if len(lines) == 0 {
		return
	}
	ago := func(t *time.Time) string {
		if t == nil {
			return "-"
		}
		return wording.Relative(*t, now)
	}
	rows := [][]string{{"NAMESPACE", "KIND", "NAME", "STATE", "SCHEDULE", "LAST SUCCESS", "LAST VERIFIED", "WHY"}}
	for _, l := range lines {
		rows = append(rows, []string{l.Namespace, l.Kind, l.Name, l.State, cmp.Or(l.Schedule, "-"), ago(l.LastSuccess), ago(l.LastVerified), l.Why})
	}
	p.Stdout.Table(rows)
}
