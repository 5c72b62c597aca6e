package step

import (
	batchv1 "k8s.io/api/batch/v1"

	"upkeep.dev/upkeep/internal/fieldpath"
)

const trueConditions fieldpath.Path = `.status.conditions[?(@.status=="True")].type`

// How a step that is a Job ends, and why it has failed.
var (
	JobSucceeded = fieldpath.OneOf(trueConditions, string(batchv1.JobComplete))
	JobFailed    = fieldpath.OneOf(trueConditions, string(batchv1.JobFailed))
	JobCause     = fieldpath.Path(`.status.conditions[?(@.type=="Failed")]['reason','message']`)
)

// PrepareJob keeps a Job from going before its outcome has been seen.
func PrepareJob(spec map[string]any) {
	delete(spec, "ttlSecondsAfterFinished")
}
