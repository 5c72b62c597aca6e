package ui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/internal/cli/backups"
	"upkeep.dev/upkeep/internal/cli/cluster"
	"upkeep.dev/upkeep/internal/cli/extend"
	"upkeep.dev/upkeep/internal/cli/freeze"
	"upkeep.dev/upkeep/internal/cli/plan/forecast"
	"upkeep.dev/upkeep/internal/cli/plan/simulate"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/cli/savings"
	"upkeep.dev/upkeep/internal/cli/sleep"
	"upkeep.dev/upkeep/internal/cli/status"
	"upkeep.dev/upkeep/internal/cli/thaw"
	"upkeep.dev/upkeep/internal/cli/trigger"
	"upkeep.dev/upkeep/internal/cli/wake"
	"upkeep.dev/upkeep/internal/cli/why"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/duration"
)

// NewCommand returns `upkeep ui`.
func NewCommand(p *program.Program) *cobra.Command {
	var port uint16
	cmd := &cobra.Command{
		Use:   "ui [--port PORT]",
		Short: "Serve a page with the week, the savings and the backups, on loopback",
		Long: "Serve a page on loopback, and print its address, which has a secret. It reads and acts with your own rights. " +
			"It shows the namespace of -n; or else all, if you may see them; or else that of your context.",
		Example: "  upkeep ui\n  upkeep ui -n dev-a --port 8080",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return serveUI(cmd.Context(), p, port)
		},
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "the port on 127.0.0.1 (default any that is free)")
	return cmd
}

func serveUI(ctx context.Context, p *program.Program, port uint16) error {
	c, err := p.Connect(ctx)
	if err != nil {
		return err
	}
	if p.Connection.Namespace() == "" {
		seesAll, err := c.Env.Kube.May(ctx, "list", policy.ScaleSchedules)
		if err != nil {
			return err
		}
		if seesAll {
			c.Namespace = metav1.NamespaceAll
		}
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(port))))
	if err != nil {
		return fmt.Errorf("%w; choose another --port", err)
	}
	p.Connection.Pinned = c.Config
	page := newServer(ctx, Cluster{
		Name:      p.Connection.ClusterName(),
		Namespace: c.Namespace,
		Now:       c.Env.Now,
		Status:    readerOf(c, statusForPage),
		Backups:   readerOf(c, backupsForPage),
		Deletions: readerOf(c, deletionsForPage),
		Coverage:  readerOf(c, backups.ReadCoverage),
		Explain: func(ctx context.Context, namespace, name string) (*why.Report, error) {
			own, refs, err := inNamespace(p, namespace, io.Discard).ConnectTo(ctx, []string{name})
			if err != nil {
				return nil, err
			}
			return why.Explain(ctx, own, refs[0])
		},
		Do: func(ctx context.Context, command Command, out io.Writer) error {
			return runForPage(ctx, inNamespace(p, command.Namespace, out), command)
		},
	}, listener.Addr().(*net.TCPAddr))
	page.Renew()

	server := &http.Server{Handler: page, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	p.Stdout.Line("%s", page.Address())
	p.Stderr.Line("serving %s until Ctrl-C", cmp.Or(c.Namespace, "all namespaces"))
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// readerOf gives each read a cluster of its own, since the page makes several at once.
func readerOf[T any](c *cluster.Cluster, read func(context.Context, *cluster.Cluster) (T, error)) Reader[T] {
	return func(ctx context.Context, warn func(string, ...any)) (T, error) {
		return read(ctx, &cluster.Cluster{Env: c.Env, Namespace: c.Namespace, Warn: warn, Forbidden: sets.New[kube.Resource]()})
	}
}

func statusForPage(ctx context.Context, c *cluster.Cluster) (*Status, error) {
	report, err := status.ReadReport(ctx, c)
	if err != nil {
		return nil, err
	}
	overrides, err := override.Read(ctx, c.Env, c.Namespace) // the report has warned of those that the user may not list
	if err != nil {
		return nil, err
	}
	scales, err := savings.ListPolicies(ctx, c)
	return &Status{Report: report, Scales: scales, Overrides: overrides}, kube.IgnoreNotFound(err)
}

func backupsForPage(ctx context.Context, c *cluster.Cluster) ([]*run.Schedule, error) {
	return backups.ObserveSchedules(ctx, c, "")
}

func deletionsForPage(ctx context.Context, c *cluster.Cluster) (*forecast.Forecast, error) {
	now := c.Env.Now().Truncate(time.Second)
	plan := &forecast.Forecast{Now: now, From: now, Until: now.Add(7 * duration.Day)}
	if err := simulate.VisibleCleanup(ctx, c, plan); err != nil {
		return nil, err
	}
	for _, part := range plan.Policies {
		for _, fault := range part.Faults {
			c.Warn("%s: %v", part.Ref, fault)
		}
	}
	return plan, nil
}

// inNamespace returns a program like one that is started with -n, on the cluster that the page shows.
func inNamespace(p *program.Program, namespace string, out io.Writer) *program.Program {
	run := program.New(nil, out, out)
	run.Connection = p.Connection
	run.Connection.AllNamespaces = false
	run.Connection.Overrides.Context.Namespace = namespace
	return run
}

// runForPage runs a command just as if it had been typed.
func runForPage(ctx context.Context, run *program.Program, command Command) error {
	switch command.Verb {
	case "wake":
		flags := wake.Flags{Length: command.Length, StageTimeout: duration.Flag(rules.DefaultStageTimeout)}
		return wake.Run(ctx, run, strings.Fields(command.Name), flags)
	case "sleep":
		return sleep.Run(ctx, run, command.Length, "")
	case "freeze":
		return freeze.Run(ctx, run, command.Length, "")
	case "thaw":
		return thaw.Run(ctx, run)
	case "extend":
		return extend.Run(ctx, run, []string{command.Name}, command.Length, "")
	case "trigger", "drill":
		return trigger.Run(ctx, run, command.Name, trigger.Flags{Drill: command.Verb == "drill", Wait: true})
	}
	return fmt.Errorf("there is no button %q", command.Verb)
}
