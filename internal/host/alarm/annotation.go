package alarm

import (
	"encoding/json"
	"time"

	"upkeep.dev/upkeep/internal/reconcile"
)

// A storedAppointment is one entry of an alarm's agenda. With nothing but a time, it is a sweep.
type storedAppointment struct {
	Time      time.Time `json:"time"`
	Namespace string    `json:"namespace,omitempty"`
}

func encodeAgenda(agenda reconcile.Agenda) string {
	stored := make([]storedAppointment, len(agenda))
	for i, a := range agenda {
		stored[i] = storedAppointment(a)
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
		if !reconcile.IsValidNamespace(a.Namespace) {
			a.Namespace = reconcile.Everywhere
		}
		appointments = append(appointments, reconcile.Appointment(a))
	}
	return reconcile.Agenda{}.With(now, appointments...)
}
