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
	"upkeep.dev/upkeep/internal/host"
	"upkeep.dev/upkeep/internal/host/alarm"
	"upkeep.dev/upkeep/internal/host/report"
	"upkeep.dev/upkeep/internal/host/telemetry"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
)

// How long a shutdown waits for reports to go out, and for traces and metrics. A pod has 30 s to end.
const (
	reportsLimit   = 20 * time.Second
	telemetryLimit = 3 * time.Second
)

// functions has every function that a process can host, by the name that UPKEEP_FUNCTIONS gives it.
var functions = []struct {
	name  string
	build func() reconcile.Function
}{
	{"scale", scale.New},
	{"cleanup", cleanup.New},
	{"backup", backup.New},
	{"spread", spread.New},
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
	// watchers has the names of the functions that each watch wakes.
	watchers map[reconcile.Watch][]string
}

// New builds a process. It makes no request, so that it is ready at once.
func New(ctx context.Context, s Settings, config *rest.Config) (*App, error) {
	if err := s.complete(); err != nil {
		return nil, err
	}
	client, err := kube.New(config, kube.Options{Concurrency: s.Concurrency, DryRun: s.DryRun})
	if err != nil {
		return nil, err
	}
	instruments, err := telemetry.New(ctx, s.OTLPEndpoint, s.OTLPProtocol)
	if err != nil {
		return nil, err
	}
	log := newLogger(s.LogLevel)
	// Its Secret can change with no rollout that would show the mistake, so this must not stop the chores.
	if s.ChatWebhook != "" && !report.IsHTTPURL(s.ChatWebhook) {
		log.Warn("UPKEEP_CHAT_WEBHOOK is not an http or https URL, so there are no chat messages")
		s.ChatWebhook = ""
	}
	reports, err := report.New(client, instruments, report.Destinations{
		Sink:         report.SinkBinding{URL: s.Sink, CACerts: s.SinkCACerts, Overrides: s.SinkOverrides},
		ChatWebhook:  s.ChatWebhook,
		ChatChannels: s.ChatChannels,
	})
	if err != nil {
		return nil, err
	}
	lead := time.Duration(s.AlarmLead)
	a := &App{
		Log:       log,
		settings:  s,
		kube:      client,
		reports:   reports,
		telemetry: instruments,
		pings:     &alarm.PingSources{Kube: client, Now: client.Now, Home: s.Namespace, Lead: lead},
		watchers:  map[reconcile.Watch][]string{},
	}
	var chores []host.Chore
	for _, f := range functions {
		if slices.Contains(s.Functions, f.name) {
			chores = append(chores, a.addFunction(f.name, f.build()))
		}
	}
	a.Host = host.New(logging.WithLogger(ctx, log), lead, chores...)
	return a, nil
}

// addFunction notes what a function watches, and gives it an alarm.
func (a *App) addFunction(name string, f reconcile.Function) host.Chore {
	for _, watch := range f.Watches() {
		a.watchers[watch] = append(a.watchers[watch], name)
	}
	env := reconcile.Env{
		Kube:         a.kube,
		Now:          a.kube.Now,
		Home:         a.settings.Namespace,
		PodNamespace: a.settings.podNamespace,
		Reporter:     a.reports.For(name),
	}
	chore := host.Chore{Name: name, Function: f, Env: env, Alarm: a.pings.For(name), Meter: a.telemetry.Meter(name)}
	if a.settings.Embedded {
		chore.Alarm = alarm.None{}
	}
	return chore
}

// Close lets the running passes end, then delivers their reports.
func (a *App) Close() {
	a.Host.Close()
	ctx, cancel := context.WithTimeout(context.Background(), telemetryLimit)
	defer cancel()
	reportsCtx, cancelReports := context.WithTimeout(logging.WithLogger(context.Background(), a.Log), reportsLimit)
	defer cancelReports()
	// Both are flushed at once, so that a dead sink does not use up the time that the collector needs.
	var flushes sync.WaitGroup
	flushes.Go(func() { a.reports.Close(reportsCtx) })
	if err := a.telemetry.Close(ctx); err != nil {
		a.Log.Warnw("the last traces and metrics were not exported", "error", err)
	}
	flushes.Wait()
}

// newLogger writes JSON lines to standard error, for client-go too.
func newLogger(level string) *zap.SugaredLogger {
	// Nothing is sampled, because each line records an action.
	const config = `{"sampling": null, "disableStacktrace": true, "disableCaller": true}`
	// Knative's library logs notes of its own as it starts, so the real level is set only afterwards.
	log, threshold := logging.NewLogger(config, "error")
	_ = threshold.UnmarshalText([]byte(level)) // The settings have checked the level.

	// Even at the debug level, client-go's own debug lines are left out.
	clientLevel := max(threshold.Level(), zap.InfoLevel)
	clientLog := log.Desugar().WithOptions(zap.IncreaseLevel(clientLevel))
	klog.SetLogger(zapr.NewLogger(clientLog))
	return log
}
