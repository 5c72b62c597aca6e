package main

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/install"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/testbed"
)

const (
	// alarmLead is how long before a slot the alarm would ring.
	alarmLead = 10 * time.Second
	// alarmDelay stands for the time that an alarm would take to ring after a request has ended with work left.
	alarmDelay = 5 * time.Second
)

// startFunction runs one function under its own account. It also returns a bare client with the same account.
func (b *bench) startFunction(function string) (upkeep *testbed.Upkeep, bareClient *kube.Client) {
	time.Sleep(time.Until(b.settled))
	b.function = function
	account := "upkeep-" + function
	command := "serve"
	if b.standalone {
		account = "upkeep"
		command = "run"
		b.kubectl("apply", "-f", inRoot("config/standalone/account.yaml"))
	}
	config := rest.CopyConfig(b.Config)
	if !b.isMinimal {
		config.BearerToken = b.kubectl("create", "token", account, "-n", "upkeep-system")
	}

	upkeep, err := b.StartUpkeep(b.ctx, inRoot("bin/upkeep"), command, config, "UPKEEP_FUNCTIONS="+function)
	b.must(err)
	b.OnStop(upkeep.Kill)
	if !b.standalone {
		b.send(upkeep, testbed.Ping("")) // or it would sweep by itself, while the objects are being created
	}

	bareClient, err = kube.New(config, kube.Options{})
	b.must(err)
	return upkeep, bareClient
}

// restart has what follows begin as from zero pods, and leaves the set-up out of its peak memory.
func (b *bench) restart(upkeep *testbed.Upkeep) *testbed.Upkeep {
	upkeep.Kill()
	upkeep, _ = b.startFunction(b.function)
	return upkeep
}

// send returns when Upkeep has handled the event.
func (b *bench) send(upkeep *testbed.Upkeep, event testbed.Event) {
	status, err := upkeep.Send(b.ctx, event)
	b.must(err)
	if status != http.StatusAccepted {
		b.must(fmt.Errorf("upkeep replied %d, and logged:\n%s", status, lastLines(upkeep.Output())))
	}
}

// sendAndFollowAlarm sends an event, and then rings for as long as the alarm is left set for a near time.
func (b *bench) sendAndFollowAlarm(upkeep *testbed.Upkeep, event testbed.Event) {
	for {
		b.send(upkeep, event)
		event = testbed.Ring(b.function)
		if next := b.alarmTime(); next.IsZero() || time.Until(next) > alarmLead {
			return
		}
		time.Sleep(alarmDelay)
	}
}

// alarmTime returns zero if the alarm is silent.
func (b *bench) alarmTime() time.Time {
	alarm, err := kube.Find[kube.Metadata](b.ctx, b.Kube, kube.PingSources.Ref("upkeep-system", install.Alarm(b.function)))
	b.must(err)
	if alarm == nil {
		return time.Time{}
	}
	due, _ := time.Parse(time.RFC3339, alarm.Annotations[v1alpha1.AnnotationDue])
	return due
}

// pingUntilIdle pings until a ping causes no write.
// Otherwise Upkeep's remaining statuses and Events would slow down whatever is measured next.
func (b *bench) pingUntilIdle(upkeep *testbed.Upkeep) {
	for b.costOf(upkeep, func() { b.send(upkeep, testbed.Ping("")) }).writes > 0 {
		continue
	}
}

// timeSlot rings for a slot at which the watcher's changes are due. It returns the time from the slot to the last of them.
func (b *bench) timeSlot(upkeep *testbed.Upkeep, slot time.Time, watch func() *changeWatcher) (time.Duration, cost) {
	if time.Until(slot) < alarmLead {
		b.must(errors.New("setting up took so long that it met the slot"))
	}
	time.Sleep(time.Until(slot.Add(-alarmLead - time.Second)))
	changes := watch()
	c := b.costOf(upkeep, func() {
		if b.standalone {
			time.Sleep(time.Until(slot.Add(time.Second))) // it keeps time itself
			return
		}
		var heartbeat sync.WaitGroup
		if b.function != "cleanup" { // most slots fall on a heartbeat, but few expiries do
			heartbeat.Go(func() {
				time.Sleep(time.Until(slot.Add(50 * time.Millisecond)))
				b.send(upkeep, testbed.Heartbeat())
			})
		}
		time.Sleep(time.Until(slot.Add(-alarmLead)))
		b.sendAndFollowAlarm(upkeep, testbed.Ring(b.function))
		heartbeat.Wait()
	})
	return b.timeToLastChange(changes, slot), c
}

func lastLines(log string) string {
	lines := strings.SplitAfter(log, "\n")
	return strings.Join(lines[max(len(lines)-20, 0):], "")
}
