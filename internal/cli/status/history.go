package status

import (
	"path"
	"slices"
	"strings"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/policy"
)

// An Action is something that a policy did.
type Action struct {
	v1alpha1.Action
	By program.ID
}

// HistoryOf returns the actions that name an object, newest first.
func (r *Report) HistoryOf(id program.ID) []Action {
	var history []Action
	for _, p := range r.Policies {
		for _, action := range p.History {
			if p.ID == id || names(action.Message, id, p.ID) {
				history = append(history, Action{Action: action, By: p.ID})
			}
		}
	}
	slices.SortStableFunc(history, func(a, b Action) int { return b.Time.Compare(a.Time.Time) })
	return history
}

// names looks for words like "Deployment shop/web". A BackupSchedule gives only the names of its backups.
func names(message string, id program.ID, by program.ID) bool {
	takesBareName := by.Kind == policy.BackupSchedules.Kind && by.Namespace == id.Namespace
	words := strings.FieldsFunc(message, func(r rune) bool { return strings.ContainsRune(" ,;:()", r) })
	for i, word := range words {
		isOfKind := i > 0 && words[i-1] == id.Kind
		if isOfKind && word == path.Join(id.Namespace, id.Name) || takesBareName && word == id.Name {
			return true
		}
	}
	return false
}
