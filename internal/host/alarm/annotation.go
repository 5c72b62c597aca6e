package alarm

import (
	"encoding/json"
	"time"

	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// A storedAppointment is one entry of an alarm's agenda. With nothing but a time, it is a sweep.
type storedAppointment struct {
	Time time.Time `json:"time"`
	// Kind, unless empty, is that of a policy.
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

func encodeAgenda(agenda reconcile.Agenda) string {
	stored := make([]storedAppointment, len(agenda))
	for i, a := range agenda {
		stored[i] = storedAppointment{Time: a.Time, Kind: a.Scope.Kind.Kind, Namespace: a.Scope.Namespace, Name: a.Scope.Name}
	}
	data, _ := json.Marshal(stored) // an agenda has no time past the year 9999
	return string(data)
}

// decodeAgenda returns nothing for a text that it cannot read.
func decodeAgenda(text string, now time.Time) reconcile.Agenda {
	var stored []storedAppointment
	if json.Unmarshal([]byte(text), &stored) != nil {
		return nil
	}
	var appointments []reconcile.Appointment
	for _, a := range stored {
		kind, _ := policy.KindNamed(a.Kind)
		scope := reconcile.Scope{Kind: kind.GroupKind(), Namespace: a.Namespace, Name: a.Name}
		if !scope.HasValidNames() {
			scope = reconcile.Scope{}
		}
		appointments = append(appointments, reconcile.Appointment{Time: a.Time, Scope: scope})
	}
	return reconcile.Agenda{}.With(now, appointments...)
}
