package reconcile

import "context"

// Progress hears from a pass while it runs. With it, the host can keep the other
// namespaces on time when one namespace keeps a pass from ending.
type Progress interface {
	// Observed says that the shared reads are done, and that each namespace now goes on by itself.
	Observed()
	// Succeeded says that a task has, or that a status is up to date.
	Succeeded()
	// Due says when a namespace next has something due, before its tasks have started. The time may be zero.
	Due(Appointment)
	// Plan asks for another pass. The first time that is planned is the one that Run returns.
	Plan(Appointment)
}

type progressKey struct{}

// WithProgress has the pass that runs under the returned context tell listener how it is doing.
func WithProgress(ctx context.Context, listener Progress) context.Context {
	return context.WithValue(ctx, progressKey{}, listener)
}

func progressOf(ctx context.Context) Progress {
	if listener, ok := ctx.Value(progressKey{}).(Progress); ok {
		return listener
	}
	return noListener{}
}

type noListener struct{}

func (noListener) Observed()        {}
func (noListener) Succeeded()       {}
func (noListener) Due(Appointment)  {}
func (noListener) Plan(Appointment) {}
