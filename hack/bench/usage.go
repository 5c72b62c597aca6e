package main

import (
	"fmt"
	"regexp"
	"strconv"
	"time"

	"upkeep.dev/upkeep/test/testbed"
)

const mebibyte = 1 << 20

// A cost is what some work has taken. Its requests leave out watches.
type cost struct {
	testbed.Usage
	requests, writes int
}

func (c cost) String() string {
	return fmt.Sprintf("%d requests; %.2f MiB read; %.2f CPU s; peak %d MiB",
		c.requests, float64(c.BytesRead)/mebibyte, c.CPU.Seconds(), c.PeakMemory/mebibyte)
}

// costOf counts until Upkeep has come to rest. The peak memory is that of the process's whole life.
func (b *bench) costOf(upkeep *testbed.Upkeep, do func()) cost {
	before := b.costSoFar(upkeep)
	do()
	for read := -1; read != b.usageOf(upkeep).BytesRead; time.Sleep(time.Second) {
		read = b.usageOf(upkeep).BytesRead
	}
	c := b.costSoFar(upkeep)
	c.requests -= before.requests
	c.writes -= before.writes
	c.BytesRead -= before.BytesRead
	c.CPU -= before.CPU
	return c
}

func (b *bench) usageOf(upkeep *testbed.Upkeep) testbed.Usage {
	usage, err := upkeep.Usage()
	b.must(err)
	return usage
}

// requestMetric matches the API server's request counters for the resources
// that Upkeep uses. It captures the verb and the counter's value.
var requestMetric = regexp.MustCompile(`(?m)^apiserver_request_total\{` +
	`.*resource="\w*(?:jobs|schedules|policies|deployments|autoscalers|events|pingsources|namespaces|claims|snapshots)"` +
	`.*verb="(\w+)"` +
	`.*\} (\S+)$`)

func (b *bench) costSoFar(upkeep *testbed.Upkeep) cost {
	c := cost{Usage: b.usageOf(upkeep)}
	metrics := b.kubectl("get", "--raw", "/metrics")
	for _, match := range requestMetric.FindAllStringSubmatch(metrics, -1) {
		verb := match[1]
		if verb == "WATCH" {
			continue
		}
		value, _ := strconv.ParseFloat(match[2], 64)
		c.requests += int(value)
		isRead := verb == "GET" || verb == "LIST"
		if !isRead {
			c.writes += int(value)
		}
	}
	return c
}

func (b *bench) peakMemory(upkeep *testbed.Upkeep) string {
	return fmt.Sprintf("%d MiB", b.usageOf(upkeep).PeakMemory/mebibyte)
}

func (b *bench) measureIdleHeartbeat(upkeep *testbed.Upkeep, work string) {
	var elapsed time.Duration
	c := b.costOf(upkeep, func() {
		start := time.Now()
		b.send(upkeep, testbed.Ping(""))
		elapsed = time.Since(start)
	})
	b.printRow(work, "a heartbeat with nothing due", "%.1f s; %d writes; %s", elapsed.Seconds(), c.writes, c)
}
