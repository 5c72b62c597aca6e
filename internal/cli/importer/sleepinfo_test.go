package importer

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	robfig "github.com/robfig/cron/v3"
)

func pick[T any](random *rand.Rand, choices ...T) T {
	return choices[random.IntN(len(choices))]
}

// kubeGreen takes turns: asleep it waits for the next wake, and awake for the next sleep. It uses the same cron library.
func kubeGreen(t *testing.T, weekdays, sleepAt, wakeUpAt, zone string) func(time.Time) bool {
	slotsOf := func(timeOfDay string) robfig.Schedule {
		hour, minute, _ := strings.Cut(timeOfDay, ":")
		slots, err := robfig.ParseStandard(fmt.Sprintf("CRON_TZ=%s %s %s * * %s", zone, minute, hour, weekdays))
		if err != nil {
			t.Fatal(err)
		}
		return slots
	}
	turns := map[bool]robfig.Schedule{false: slotsOf(sleepAt), true: slotsOf(wakeUpAt)}
	isAsleep := false
	next := turns[isAsleep].Next(yearStart.Add(-time.Second))
	return func(now time.Time) bool {
		if !now.Before(next) {
			isAsleep = !isAsleep
			next = turns[isAsleep].Next(now)
		}
		return isAsleep
	}
}

func TestASleepInfoMeansTheSameAllYear(t *testing.T) {
	for seed := range uint64(*seeds) {
		random := rand.New(rand.NewPCG(seed, 17))
		weekdays := pick(random, "*", "1-5", "0-6", "6,0", "0", "MON-FRI", "*/2", "2-4,6")
		// kube-green's cron library is off by half an hour, or a day, where the clocks change by that or at midnight.
		zone := pick(random, "Europe/Berlin", "America/New_York", "Australia/Sydney", "Asia/Kolkata")
		// They end in different digits, and so never fall on one minute.
		sleepAt := pick(random, "20:00", "23:50", "00:00", "2:30", "01:30", "18:40", "*:10", "*/6:20")
		wakeUpAt := pick(random, "08:05", "7:45", "02:15", "00:15", "22:55", "*:35")
		text := fmt.Sprintf(`{apiVersion: kube-green.com/v1alpha1, kind: SleepInfo, metadata: {name: x},
  spec: {weekdays: %q, sleepAt: %q, wakeUpAt: %q, timeZone: %s}}`, weekdays, sleepAt, wakeUpAt, zone)

		result := convert(t, text)
		if err := firstDifference(t, result, mustZone(t, zone), yearStart, kubeGreen(t, weekdays, sleepAt, wakeUpAt, zone)); err != nil {
			t.Errorf("seed %d: %v, for:\n%s\n%v", seed, err, text, result.Warnings)
		}
	}
}

func TestImportSaysWhereItFirstDiffers(t *testing.T) {
	march := time.Date(2027, time.March, 10, 12, 0, 0, 0, time.UTC)
	for times, want := range map[string]string{
		`sleepAt: "20:00", wakeUpAt: "08:00"`: "agrees with the old tool on when to act: 70 times",
		`sleepAt: "00:00", wakeUpAt: "02:15"`: "first differs from the old tool on Sun 28 Mar 2027 03:00:00 CEST: Upkeep wakes, and the old tool does not",
		`sleepAt: "20:00", wakeUpAt: "20:00"`: "on Wed 10 Mar 2027 20:00:00 CET: the old tool scales down, and Upkeep does not",
	} {
		result := convertAt(t, march, `{apiVersion: kube-green.com/v1alpha1, kind: SleepInfo, metadata: {name: x},
  spec: {weekdays: "*", timeZone: Europe/Berlin, `+times+`}}`)
		if said := fmt.Sprint(result.Proofs, result.Warnings); !strings.Contains(said, want) {
			t.Errorf("for %s it says %s, want %q", times, said, want)
		}
	}
}
