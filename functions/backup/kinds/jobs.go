package kinds

import (
	"context"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"

	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// gatherJobs gives what the paths in the row for Jobs would, from protobuf.
func gatherJobs(ctx context.Context, c *kube.Client, queries []kube.Query, ownerOf ownerFinder) kube.Gathered[*ownedBackup] {
	return kube.Gather(ctx, c, kube.Jobs, queries, func(job *batchv1.Job) (*ownedBackup, bool) {
		owner := ownerOf(job)
		if owner == nil {
			return nil, false
		}
		b, isOwn := owner.readJob(job)
		return &ownedBackup{Backup: b, owner: owner.Name}, isOwn
	})
}

// readJob is read for a Job.
func (s *Series) readJob(job *batchv1.Job) (Backup, bool) {
	var o fieldpath.Object
	o.ObjectMeta = job.ObjectMeta
	b, isOwn := s.readMetadata(&o)
	end := kube.TerminalCondition(job)
	switch {
	case end == nil:
	case end.Type == batchv1.JobComplete:
		b.Outcome, b.IsCut = retention.Succeeded, true
		b.Finished = instant.Latest(b.Started, instant.OrZero(job.Status.CompletionTime))
	default:
		b.Outcome = retention.Failed
		parts := slices.DeleteFunc([]string{end.Reason, end.Message}, func(part string) bool { return part == "" })
		b.Cause = wording.Shorten(strings.Join(parts, ": "))
	}
	return b, isOwn
}
