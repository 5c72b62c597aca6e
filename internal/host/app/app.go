// Package app puts a process together from its settings: the client, the
// functions, their alarms and the host. The binary and the `func` build share it.
package app

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/zapr"
	"go.uber.org/zap"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/functions/backup"
	"upkeep.dev/upkeep/functions/cleanup"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/functions/spread"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/host"
	"upkeep.dev/upkeep/internal/host/alarm"
	"upkeep.dev/upkeep/internal/host/report"
	"upkeep.dev/upkeep/internal/host/telemetry"
	"upkeep.dev/upkeep/internal/kube"
)

// flushLimit is how long a shutdown waits for reports to go out.
const flushLimit = 3 * time.Second

// function is what a process can host.
type function interface {
	chore.Function
	Watches() []chore.Watch
}

var functions = []struct {
	name  string
	build func(chore.Env) function
}{
	{"scale", func(env chore.Env) function { return scale.New(env) }},
	{"cleanup", func(env chore.Env) function { return cleanup.New(env) }},
	{"backup", func(env chore.Env) function { return backup.New(env) }},
	{"spread", func(env chore.Env) function { return spread.New(env) }},
}

// App is one process.
type App struct {
	*host.Host
	Log *zap.SugaredLogger

	settings  Settings
	kube      *kube.Client
	reports   *report.Reports
	telemetry *telemetry.Telemetry
	pings     *alarm.PingSources
	timers    map[string]*alarm.Timer  // by function, when embedded
	watchers  map[chore.Watch][]string // the functions that each watch wakes
}

// New builds a process. It makes no request, so that it is ready at once.
func New(ctx context.Context, s Settings, config *rest.Config) (*App, error) {
	if err := s.complete(); err != nil {
		return nil, err
	}
	c, err := kube.New(config, kube.Options{Concurrency: s.Concurrency, DryRun: s.DryRun})
	if err != nil {
		return nil, err
	}
	t, err := telemetry.New(ctx, s.OTLPEndpoint, s.OTLPProtocol)
	if err != nil {
		return nil, err
	}
	a := &App{
		Log: newLogger(s.LogLevel), settings: s, kube: c, telemetry: t, reports: report.New(c, t, s.Sink),
		pings:  &alarm.PingSources{Kube: c, Now: c.Now, Home: s.Namespace, Lead: time.Duration(s.AlarmLead)},
		timers: map[string]*alarm.Timer{}, watchers: map[chore.Watch][]string{},
	}

	var chores []host.Chore
	for _, f := range functions {
		if !slices.Contains(s.Functions, f.name) {
			continue
		}
		built := f.build(chore.Env{Kube: c, Now: c.Now, Home: s.Namespace, Reporter: a.reports.For(f.name)})
		chores = append(chores, host.Chore{Name: f.name, Function: t.Measure(f.name, built), Alarm: a.alarmFor(f.name)})
		for _, w := range built.Watches() {
			a.watchers[w] = append(a.watchers[w], f.name)
		}
	}
	a.Host = host.New(c.Now, time.Duration(s.AlarmLead), chores...)
	return a, nil
}

func (a *App) alarmFor(function string) alarm.Alarm {
	if !a.settings.Embedded {
		return a.pings.For(function)
	}
	a.timers[function] = alarm.NewTimer(a.kube.Now)
	return a.timers[function]
}

// Close lets the running passes end, then delivers their reports.
func (a *App) Close() {
	a.Host.Close()
	ctx, cancel := context.WithTimeout(context.Background(), flushLimit)
	defer cancel()
	var reports sync.WaitGroup
	defer reports.Wait()
	reports.Go(func() { a.reports.Close(ctx) })
	if err := a.telemetry.Close(ctx); err != nil {
		a.Log.Warnw("the last traces and metrics were not exported", "error", err)
	}
}

// newLogger writes JSON lines to standard error, for client-go too. Nothing is sampled: each line records an action.
func newLogger(level string) *zap.SugaredLogger {
	log, threshold := logging.NewLogger(`{"sampling": null, "disableStacktrace": true, "disableCaller": true}`, "error")
	_ = threshold.UnmarshalText([]byte(level)) // only now, to spare users the library's own start-up notes
	klog.SetLogger(zapr.NewLogger(log.Desugar().WithOptions(zap.IncreaseLevel(max(threshold.Level(), zap.InfoLevel)))))
	return log
}
