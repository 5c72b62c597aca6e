package main

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/testbed"
)

// alarmDelay stands for the time that an alarm would take to ring after a pass has ended with work left.
const alarmDelay = 5 * time.Second

// startFunction runs one function under its own account. It also returns a bare client with the same account.
func (b *bench) startFunction(function string) (upkeep *testbed.Upkeep, bareClient *kube.Client) {
	account := "upkeep-" + function
	command := "serve"
	if b.standalone {
		account = "upkeep"
		command = "run"
		b.kubectl("apply", "-f", inRoot("config/standalone/account.yaml"))
	}
	config := rest.CopyConfig(b.Config)
	config.BearerToken = b.kubectl("create", "token", account, "-n", "upkeep-system")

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

// send returns when Upkeep has handled the event.
func (b *bench) send(upkeep *testbed.Upkeep, event testbed.Event) {
	status, err := upkeep.Send(b.ctx, event)
	b.must(err)
	if status != http.StatusAccepted {
		b.must(fmt.Errorf("upkeep replied %d, and logged:\n%s", status, upkeep.Output()))
	}
}

// keepPinging sends one ping after another, with that pause after each reply, until stop is called.
func (b *bench) keepPinging(upkeep *testbed.Upkeep, pause time.Duration) (stop func()) {
	stopped := make(chan struct{})
	var sender sync.WaitGroup
	sender.Go(func() {
		for {
			b.send(upkeep, testbed.Ping(""))
			select {
			case <-stopped:
				return
			case <-time.After(pause):
			}
		}
	})
	return func() {
		close(stopped)
		sender.Wait()
	}
}

// pingUntilIdle pings until a ping causes no write.
// Otherwise Upkeep's remaining statuses and Events would slow down whatever is measured next.
func (b *bench) pingUntilIdle(upkeep *testbed.Upkeep) {
	for {
		requests := b.countRequests(func() { b.send(upkeep, testbed.Ping("")) })
		if requests.writes <= 0 {
			return
		}
	}
}
