package run

import (
	"upkeep.dev/upkeep/functions/backup/kinds"
	"upkeep.dev/upkeep/internal/reconcile"
)

// The reasons of faults in doing the work.
const (
	ReasonCreateFailed    = "CreateFailed"
	ReasonDeleteFailed    = "DeleteFailed"
	ReasonLabelFailed     = "LabelFailed"
	ReasonTemplateRefused = "TemplateRefused"
)

// IsCreateFault reports whether a schedule's fault is that the server refuses its backups.
func IsCreateFault(h reconcile.Health) bool {
	return h.Reason == ReasonCreateFailed || h.Reason == ReasonTemplateRefused
}

// Applied is what came of the writes of one decision.
type Applied struct {
	Actions []reconcile.Outcome
	Created []kinds.Attempt
	// Fault is the first write that was refused.
	Fault *reconcile.Health
	// Unfinished says that some writes are left to another pass.
	Unfinished bool
}
