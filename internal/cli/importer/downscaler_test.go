package importer

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// A span is its text, and a test of the local time that is made from the same numbers without reading that text.
type span struct {
	text string
	has  func(local time.Time) bool
}

func randomWeeklySpan(random *rand.Rand, zone string) span {
	firstDay, lastDay := time.Weekday(random.IntN(7)), time.Weekday(random.IntN(7))
	times := []int{0, 30, 90, 120, 135, 150, 180, 7*60 + 30, 8 * 60, 18 * 60, 20*60 + 15, 23*60 + 30, 23*60 + 59}
	from, until := pick(random, times...), pick(random, append(times, 24*60)...)
	return span{
		text: fmt.Sprintf("%.3s-%.3s %02d:%02d-%02d:%02d %s", firstDay, lastDay, from/60, from%60, until/60, until%60, zone),
		has: func(local time.Time) bool {
			if (local.Weekday()-firstDay+7)%7 > (lastDay-firstDay+7)%7 {
				return false
			}
			hour, minute, _ := local.Clock()
			now := hour*60 + minute
			if from > until {
				return now >= from || now < until
			}
			return now >= from && now < until
		},
	}
}

func randomDatedSpan(random *rand.Rand) span {
	from := yearStart.Add(time.Duration(pick(random, -3000, -5, random.IntN(300*24*60))) * time.Minute)
	until := from.Add(time.Duration(1+random.IntN(5*24*60)) * time.Minute)
	return span{
		text: from.In(time.FixedZone("", 3600)).Format(time.RFC3339) + "-" + until.Format(time.RFC3339),
		has:  func(now time.Time) bool { return !now.Before(from) && now.Before(until) },
	}
}

// annotations are spans by the key that follows downscaler/.
type annotations map[string][]span

func randomAnnotations(random *rand.Rand, zone string) annotations {
	all := annotations{}
	fill := func(key string) {
		for range 1 + random.IntN(2) {
			all[key] = append(all[key], randomWeeklySpan(random, zone))
		}
		if random.IntN(3) == 0 {
			all[key] = append(all[key], randomDatedSpan(random))
		}
	}
	schedules := [][]string{{"uptime"}, {"uptime"}, {"downtime"}, {"uptime", "downtime"}, {"upscale-period", "downscale-period"}}
	for _, key := range pick(random, schedules...) {
		fill(key)
	}
	for _, key := range []string{"force-uptime", "force-downtime"} {
		if random.IntN(4) == 0 {
			all[key] = []span{pick(random, randomDatedSpan(random), randomWeeklySpan(random, zone))}
		}
	}
	if random.IntN(4) == 0 {
		until := yearStart.Add(time.Duration(random.IntN(60*24)-100) * time.Hour)
		all["exclude-until"] = []span{{until.Format(time.RFC3339), until.After}}
	}
	return all
}

func (a annotations) String() string {
	texts := map[string]string{}
	for key, spans := range a {
		var parts []string
		for _, s := range spans {
			parts = append(parts, s.text)
		}
		texts["downscaler/"+key] = strings.Join(parts, ", ")
	}
	data, _ := json.Marshal(texts)
	return string(data)
}

// asDownscaler looks at the annotations once a minute, as a downscaler's loop does.
func (a annotations) asDownscaler() func(time.Time) bool {
	in := func(key string) func(time.Time) bool {
		spans := a[key]
		return func(now time.Time) bool { return slices.ContainsFunc(spans, func(s span) bool { return s.has(now) }) }
	}
	excluded, forcedUp, forcedDown := in("exclude-until"), in("force-uptime"), in("force-downtime")
	upPeriod, downPeriod, uptime, downtime := in("upscale-period"), in("downscale-period"), in("uptime"), in("downtime")
	hasPeriods, hasUptime := a["upscale-period"] != nil, a["uptime"] != nil
	isDown := false
	return func(now time.Time) bool {
		switch {
		case excluded(now) || forcedUp(now):
			isDown = false
		case forcedDown(now):
			isDown = true
		case !hasPeriods:
			isDown = downtime(now) || hasUptime && !uptime(now)
		case upPeriod(now) != downPeriod(now):
			isDown = downPeriod(now)
		}
		return isDown
	}
}

// zones change their clocks at 02:00, at midnight, by half an hour, or never.
var zones = []string{"Europe/Berlin", "America/New_York", "America/Santiago", "Australia/Lord_Howe", "Asia/Kolkata"}

func TestDownscalerAnnotationsMeanTheSameAllYear(t *testing.T) {
	for seed := range uint64(*seeds) {
		random := rand.New(rand.NewPCG(seed, 17))
		zone := zones[int(seed)%len(zones)]
		all := randomAnnotations(random, zone)
		result := convert(t, fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: x, annotations: %s}}`, all))

		// Between periods a workload has the size that it had, which is only known once there has been one.
		from := yearStart
		if all["upscale-period"] != nil {
			from = from.AddDate(0, 0, 14)
		}
		if err := firstDifference(t, result, mustZone(t, zone), from, all.asDownscaler()); err != nil {
			t.Errorf("seed %d: %v, for:\n%s\n%v", seed, err, all, result.Warnings)
		}
	}
}
