package trigger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

const (
	pollInterval = time.Second
	// repeatProgressAfter is when an unchanged message is printed again, to show that the wait goes on.
	repeatProgressAfter = 30 * time.Second
)

// Flags are those of the command.
type Flags struct {
	Drill   bool
	Wait    bool
	timeout duration.Flag
}

// A triggerKind is for a backup, or for a drill.
type triggerKind struct {
	noun     string
	request  func(ctx context.Context, env reconcile.Env, namespace, name string) (time.Time, error)
	progress func(ctx context.Context, env reconcile.Env, namespace, name string, slot time.Time) (string, bool, error)
}

var (
	backupTrigger = triggerKind{noun: "slot", request: requestBackup, progress: backupProgress}
	drillTrigger  = triggerKind{noun: "drill", request: requestDrill, progress: drillProgress}
)

type triggerResult struct {
	program.ID
	Slot    time.Time `json:"slot"`
	Message string    `json:"message"`
}

// NewCommand returns `upkeep trigger`.
func NewCommand(p *program.Program) *cobra.Command {
	var flags Flags
	cmd := &cobra.Command{
		Use:   "trigger NAME [--drill] [--wait]",
		Short: "Have a BackupSchedule make a backup now, or run its drill",
		Example: "  upkeep trigger nightly -n db\n" +
			"  upkeep trigger nightly -n db --wait --timeout 1h && ./migrate.sh\n" +
			"  upkeep trigger nightly -n db --drill --wait",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: p.CompleteNames(policy.BackupSchedules),
		RunE: func(cmd *cobra.Command, args []string) error {
			return Run(cmd.Context(), p, args[0], flags)
		},
	}
	cmd.Flags().BoolVar(&flags.Drill, "drill", false, "restore and check the newest success, in place of making a backup")
	cmd.Flags().BoolVar(&flags.Wait, "wait", false, "wait for the backup, retries included, and exit with its outcome")
	cmd.Flags().Var(&flags.timeout, "timeout", "the longest to wait, or 0s for no limit; the backup goes on")
	return cmd
}

// Run asks the named BackupSchedule for a backup or a drill.
func Run(ctx context.Context, p *program.Program, name string, flags Flags) error {
	if p.Connection.AllNamespaces {
		return program.UsageError("a name goes with one namespace, not with -A")
	}
	c, err := p.Connect(ctx)
	if err != nil {
		return err
	}
	kind := backupTrigger
	if flags.Drill {
		kind = drillTrigger
	}
	slot, err := kind.request(ctx, c.Env, c.Namespace, name)
	if err != nil {
		return err
	}

	id := program.IDOf(policy.BackupSchedules.Ref(c.Namespace, name))
	result := triggerResult{
		ID:      id,
		Slot:    slot,
		Message: fmt.Sprintf("%s has a %s at %s", id, kind.noun, instant.Format(slot)),
	}
	if flags.Wait {
		result.Message, err = waitFor(ctx, p, c.Env, kind, result, time.Duration(flags.timeout))
		if err != nil {
			return err
		}
	}
	return p.PrintResult(result, func() { p.Stdout.Line("%s", result.Message) })
}

// waitFor prints the progress of a backup or a drill, and returns the message of its success. Its failure is the error.
func waitFor(
	ctx context.Context, p *program.Program, env reconcile.Env,
	kind triggerKind, triggered triggerResult, timeout time.Duration,
) (string, error) {
	start := time.Now()
	printedAt := start
	printed := ""
	for {
		message, done, err := kind.progress(ctx, env, triggered.Namespace, triggered.Name, triggered.Slot)
		outage := kube.IsUnavailable(err) && ctx.Err() == nil
		switch {
		case outage:
			// The backup may well outlast an outage of the API server, so the wait goes on.
			message = err.Error()
		case err != nil:
			return "", err
		case done:
			return message, nil
		}

		if message != printed || time.Since(printedAt) > repeatProgressAfter {
			p.Stderr.Line("%6s  %s", duration.Format(time.Since(start)), message)
			printed = message
			printedAt = time.Now()
		}
		if timeout > 0 && time.Since(start) > timeout {
			return "", program.TimeoutError("gave up after %s: %s", timeout, message)
		}
		select {
		case <-ctx.Done():
			return "", errors.New("interrupted; Upkeep goes on with it")
		case <-time.After(pollInterval):
		}
	}
}
