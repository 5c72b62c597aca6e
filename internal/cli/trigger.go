package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"upkeep.dev/upkeep/functions/backup"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

const (
	waitPoll     = time.Second
	waitReminder = 30 * time.Second
)

type triggered struct {
	named
	Slot    time.Time `json:"slot"`
	Message string    `json:"message"`
}

func (s *session) triggerCommand() *cobra.Command {
	var wait bool
	var timeout duration.Flag
	cmd := &cobra.Command{
		Use:               "trigger NAME [--wait]",
		Short:             "Have a BackupSchedule make a backup now",
		Example:           "  upkeep trigger nightly -n db\n  upkeep trigger nightly -n db --wait --timeout 1h && ./migrate.sh",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: s.completeNames(policy.BackupSchedules),
		RunE: func(cmd *cobra.Command, args []string) error {
			if s.allNamespaces {
				return usage("a name goes with one namespace, not with -A")
			}
			env, err := s.connect(cmd.Context())
			if err != nil {
				return err
			}
			f, t := backup.New(env), triggered{named: named{policy.BackupSchedules.Kind, s.namespace, args[0]}}
			if t.Slot, err = f.Trigger(cmd.Context(), t.Namespace, t.Name); err != nil {
				return err
			}
			if t.Message = fmt.Sprintf("%s has a slot at %s", t, instant.Format(t.Slot)); wait {
				if t.Message, err = s.await(cmd.Context(), f, t, time.Duration(timeout)); err != nil {
					return err
				}
			}
			return s.print(t, func() { s.out.Line("%s", t.Message) })
		},
	}
	cmd.Flags().BoolVar(&wait, "wait", false, "wait for the backup, retries included, and exit with its outcome")
	cmd.Flags().Var(&timeout, "timeout", "the longest to wait, or 0s for no limit; the backup goes on")
	return cmd
}

// await sits out an outage of the API server, since the backup may well outlast it.
func (s *session) await(ctx context.Context, f *backup.Function, t triggered, timeout time.Duration) (string, error) {
	var said string
	for start, saidAt := time.Now(), time.Now(); ; {
		message, done, err := f.Progress(ctx, t.Namespace, t.Name, t.Slot)
		if kube.IsUnavailable(err) && ctx.Err() == nil {
			message = err.Error()
		} else if done || err != nil {
			return message, err
		}
		if message != said || time.Since(saidAt) > waitReminder {
			said, saidAt = message, time.Now()
			s.log.Line("%6s  %s", duration.Format(time.Since(start)), message)
		}
		if timeout > 0 && time.Since(start) > timeout {
			return "", exit{fmt.Errorf("gave up after %s: %s", timeout, message), exitTimeout}
		}
		select {
		case <-ctx.Done():
			return "", errors.New("interrupted; the backup goes on")
		case <-time.After(waitPoll):
		}
	}
}
