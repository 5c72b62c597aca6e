package cli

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

	"upkeep.dev/upkeep/functions/backup"
	"upkeep.dev/upkeep/functions/cleanup"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/internal/cli/plan/forecast"
	"upkeep.dev/upkeep/internal/cli/plan/simulate"
	"upkeep.dev/upkeep/internal/cli/ui"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/duration"
)

func (p *program) uiCommand() *cobra.Command {
	var port uint16
	cmd := &cobra.Command{
		Use:   "ui [--port PORT]",
		Short: "Serve a page with the week, the savings and the backups, on loopback",
		Long: "Serve a page on loopback, and print its address, which has a secret. It reads and acts with your own rights. " +
			"It shows the namespace of -n; or else all, if you may see them; or else that of your context.",
		Example: "  upkeep ui\n  upkeep ui -n dev-a --port 8080",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return p.serveUI(cmd.Context(), port)
		},
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "the port on 127.0.0.1 (default any that is free)")
	return cmd
}

func (p *program) serveUI(ctx context.Context, port uint16) error {
	c, err := p.connect(ctx)
	if err != nil {
		return err
	}
	if p.connection.namespace() == "" {
		seesAll, err := c.env.Kube.May(ctx, "list", policy.ScaleSchedules)
		if err != nil {
			return err
		}
		if seesAll {
			c.namespace = metav1.NamespaceAll
		}
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(port))))
	if err != nil {
		return fmt.Errorf("%w; choose another --port", err)
	}
	p.connection.pinned = c.config
	page := ui.New(ctx, ui.Cluster{
		Name:      p.connection.clusterName(),
		Namespace: c.namespace,
		Now:       c.env.Now,
		Status:    readerOf(c, (*cluster).statusForPage),
		Backups:   readerOf(c, (*cluster).backupsForPage),
		Deletions: readerOf(c, (*cluster).deletionsForPage),
		Do:        p.runForPage,
	}, listener.Addr().(*net.TCPAddr))
	page.Warm()

	server := &http.Server{Handler: page, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	p.stdout.Line("%s", page.Address())
	p.stderr.Line("serving %s until Ctrl-C", cmp.Or(c.namespace, "all namespaces"))
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// readerOf gives each read a cluster of its own, since the page makes several at once.
func readerOf[T any](c *cluster, read func(*cluster, context.Context) (T, error)) ui.Reader[T] {
	return func(ctx context.Context, warn func(string, ...any)) (T, error) {
		return read(&cluster{env: c.env, namespace: c.namespace, warn: warn, forbidden: sets.New[kube.Resource]()}, ctx)
	}
}

func (c *cluster) statusForPage(ctx context.Context) (*ui.Status, error) {
	report, err := c.statusReport(ctx)
	if err != nil {
		return nil, err
	}
	scales, err := c.policiesWithSavings(ctx)
	return &ui.Status{Report: report, Scales: scales}, kube.IgnoreNotFound(err)
}

func (c *cluster) backupsForPage(ctx context.Context) ([]*backup.Schedule, error) {
	return c.observeSchedules(ctx, "")
}

func (c *cluster) deletionsForPage(ctx context.Context) (*forecast.Forecast, error) {
	policies, err := listPolicies[policy.Cleanup](ctx, c, cleanup.PolicyKinds...)
	if err != nil {
		return nil, err
	}
	now := c.env.Now().Truncate(time.Second)
	plan := &forecast.Forecast{Now: now, From: now, Until: now.Add(7 * duration.Day)}
	if err := simulate.Cleanup(ctx, c.env, policies, c.namespace, plan); err != nil {
		return nil, err
	}
	for _, part := range plan.Policies {
		for _, fault := range part.Faults {
			c.warn("%s: %v", part.Ref, fault)
		}
	}
	if c.forbidden.Has(policy.ClusterCleanupPolicies) {
		simulate.AnnouncedForNamespace(ctx, c.env.Kube, c.namespace, plan)
	}
	return plan, nil
}

// runForPage runs a command just as if it had been typed, on the cluster that the page shows.
func (p *program) runForPage(ctx context.Context, command ui.Command, out io.Writer) error {
	run := newProgram(nil, out, out)
	run.connection = p.connection
	run.connection.allNamespaces = false
	run.connection.overrides.Context.Namespace = command.Namespace
	switch command.Verb {
	case "wake":
		return run.wake(ctx, strings.Fields(command.Name), command.Length, scale.DefaultStageTimeout)
	case "extend":
		return run.extend(ctx, []string{command.Name}, command.Length)
	case "trigger", "drill":
		return run.trigger(ctx, command.Name, triggerFlags{drill: command.Verb == "drill"})
	}
	return fmt.Errorf("there is no button %q", command.Verb)
}
