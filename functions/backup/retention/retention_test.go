package retention

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

var epoch = time.Date(2027, 1, 1, 2, 0, 0, 0, time.UTC)

func rules(t *testing.T, zoneName, text string) Rules {
	t.Helper()
	var spec v1alpha1.Retention
	if err := yaml.UnmarshalStrict([]byte("{"+text+"}"), &spec); err != nil {
		t.Fatal(err)
	}
	zone, err := schedule.Zone(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	r, err := NewRules(spec, zone)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func backupAt(slot time.Time, outcome Outcome) Backup {
	return Backup{Name: instant.Format(slot), Slot: slot, Started: slot, Outcome: outcome}
}

func survivors(backups []Backup, r Rules) []Backup {
	var kept []Backup
	for _, v := range Apply(r, backups, nil) {
		if v.Keep {
			kept = append(kept, backups[indexOf(v, backups)])
		}
	}
	return kept
}

func TestRetentionTable(t *testing.T) {
	// A letter for each twelve hours, oldest first: succeeded, failed, running, being deleted, marked keep,
	// not ready any more, of unknown outcome. A dot is pruned.
	for _, c := range []struct{ rules, before, after string }{
		{"", "sfsffffs", "sfsffffs"},
		{"keepLast: 2", "ssss", "..ss"},
		{"keepLast: 2", "srrr", "srrr"},
		{"keepLast: 1", "ssd", ".sd"},
		{"keepLast: 1", "sfffff", "s..fff"},
		{"keepLast: 1, keepFailed: 0", "ksfsf", "k..s."},
		{"keepFailed: 1", "ssffs", "ss.fs"},
		{"keepDaily: 2", "ssssss", "...s.s"},
		{"keepDaily: 2", "ssffffs", ".s.fffs"},
		{"keepWithin: 1d", "sssssrr", "..sssrr"},
		{"keepLast: 1, keepWeekly: 2", "ssssssss", ".....s.s"},
		{"keepLast: 3, keepFailed: 0", "nnn", "nnn"},
		{"keepLast: 2", "sssnnn", ".ss.nn"},
		{"keepLast: 1, keepFailed: 0", "usus", "u.us"},
	} {
		var backups []Backup
		for i, letter := range c.before {
			outcomes := map[rune]Outcome{'s': Succeeded, 'd': Succeeded, 'k': Succeeded, 'f': Failed, 'r': Running, 'n': NotReady, 'u': Unknown}
			b := backupAt(epoch.Add(time.Duration(i)*12*time.Hour), outcomes[letter])
			b.Deleting = letter == 'd'
			b.MarkedKeep = letter == 'k'
			backups = append(backups, b)
		}
		got := []byte(c.before)
		for _, v := range Apply(rules(t, "", c.rules), backups, nil) {
			if v.Reason == "" {
				t.Errorf("%s on %s: %s has no reason", c.rules, c.before, v.Name)
			} else if !v.Keep {
				got[indexOf(v, backups)] = '.'
			}
		}
		if string(got) != c.after {
			t.Errorf("%s on %s: got %s, want %s", c.rules, c.before, got, c.after)
		}
	}
}

func TestRetentionOverWholeSlots(t *testing.T) {
	// A letter for each slot of two PVCs, oldest first: succeeded, failed, not ready any more, none. A dot is pruned.
	for _, c := range []struct{ rules, before, after string }{
		{"keepLast: 1", "sss sss", "..s ..s"},
		{"keepLast: 1", "ssf sfs", "ss. s.s"},
		{"keepLast: 1", "sss s--", "s.s s--"},
		{"keepLast: 2", "sssss sssff", ".ssss .ss.."},
		{"keepLast: 1", "sss ssn", ".ss .sn"},
		{"keepLast: 2", "ssss ---s", "..ss ---s"},
	} {
		var backups []Backup
		for pvc, letters := range strings.Fields(c.before) {
			for i, letter := range letters {
				if outcome, exists := map[rune]Outcome{'s': Succeeded, 'f': Failed, 'n': NotReady}[letter]; exists {
					b := backupAt(epoch.AddDate(0, 0, i), outcome)
					b.Name, b.PVC, b.PVCIsSelected = fmt.Sprint(pvc*(len(letters)+1)+i), fmt.Sprint(pvc), true
					backups = append(backups, b)
				}
			}
		}
		got := []byte(c.before)
		for _, v := range Apply(rules(t, "", c.rules+", keepFailed: 0"), backups, nil) {
			if position, _ := strconv.Atoi(v.Name); !v.Keep {
				got[position] = '.'
			}
		}
		if string(got) != c.after {
			t.Errorf("%s on %s: got %s, want %s", c.rules, c.before, got, c.after)
		}
	}
}

func TestDaysAreThoseOfTheSchedulesZone(t *testing.T) {
	backups := []Backup{backupAt(epoch.Add(-3*time.Hour), Succeeded), backupAt(epoch, Succeeded)}
	for zone, want := range map[string]int{"UTC": 2, "Asia/Tokyo": 1} {
		if got := len(survivors(backups, rules(t, zone, "keepDaily: 7"))); got != want {
			t.Errorf("%s: %d stay, want %d", zone, got, want)
		}
	}
}

func TestTheChainUnderAnIncrementalStays(t *testing.T) {
	var backups []Backup
	for i, base := range []string{"", "", "1", "2"} {
		b := backupAt(epoch.AddDate(0, 0, i), Succeeded)
		b.ID = fmt.Sprint(i)
		b.Base = base
		backups = append(backups, b)
	}
	if kept := survivors(backups, rules(t, "", "keepLast: 1")); len(kept) != 3 || slices.Contains(kept, backups[0]) {
		t.Errorf("%d stay, want all but the oldest", len(kept))
	}
}

func TestRetentionProperties(t *testing.T) {
	successes := func(backups []Backup) []Backup {
		sorted := slices.SortedFunc(slices.Values(backups), NewestFirst)
		return slices.DeleteFunc(sorted, func(b Backup) bool { return b.Outcome != Succeeded || b.Deleting })
	}
	for seed := range uint64(1500) {
		random := rand.New(rand.NewPCG(seed, 0))
		var text string
		for _, rule := range []string{
			"Last: %d", "Hourly: %d", "Daily: %d", "Weekly: %d", "Monthly: %d", "Yearly: %d", "Within: %dd", "Failed: %d",
		} {
			if random.IntN(3) == 0 {
				text += "keep" + fmt.Sprintf(rule, random.IntN(5)) + ", "
			}
		}
		r, slot := rules(t, "Europe/Berlin", text), epoch
		pvcs := 1 + random.IntN(2)
		var backups []Backup
		for range random.IntN(60) {
			slot = slot.Add(time.Minute << random.IntN(17))
			b := backupAt(slot, Outcome(random.IntN(3)))
			b.Deleting = random.IntN(10) == 0
			b.MarkedKeep = random.IntN(20) == 0
			b.PVC, b.PVCIsSelected = fmt.Sprint(random.IntN(pvcs)), true
			backups = append(backups, b)
			if pvcs == 2 && b.PVC == "0" && random.IntN(2) == 0 {
				b.Name, b.PVC = b.Name+"-1", "1"
				backups = append(backups, b)
			}
		}
		once := survivors(backups, r)
		// Once a claim's oldest snapshot has gone, the slots up to its next count as whole, and may take older ones' places.
		kept := once
		for range 5 {
			kept = survivors(kept, r)
		}
		check := func(property string, holds bool) {
			if !holds {
				t.Fatalf("seed %d, %s: it is not so that %s", seed, text, property)
			}
		}
		seen := map[string]bool{}
		for _, b := range successes(backups) {
			check("the newest success stays", seen[b.PVC] || slices.Contains(kept, b))
			seen[b.PVC] = true
		}
		all := successes(backups)
		for i := 1; i < len(all); i++ {
			if all[i].Slot.Equal(all[i-1].Slot) {
				check("the newest whole slot stays", slices.Contains(kept, all[i]) && slices.Contains(kept, all[i-1]))
				break
			}
		}
		check("failures push out no success", slices.Equal(successes(once), survivors(successes(backups), r)))
		check("pruning one claim twice equals pruning it once", pvcs > 1 || slices.Equal(once, kept))

		outage := slices.Clone(kept)
		for day := range 400 {
			outage = append(outage, backupAt(slot.AddDate(0, 0, day+1), Failed))
			outage[len(outage)-1].PVC = "0"
		}
		check("an outage expires nothing", slices.Equal(successes(survivors(outage, r)), successes(kept)))
	}
}

func TestFiveYearsOfNightlyBackups(t *testing.T) {
	r := rules(t, "Europe/Berlin", "keepLast: 3, keepDaily: 7, keepWeekly: 4, keepMonthly: 12, keepYearly: 5")
	var kept []Backup
	for slot := epoch; slot.Year() < 2032; slot = slot.AddDate(0, 0, 1) {
		kept = survivors(append(kept, backupAt(slot, Succeeded)), r)
	}
	var got []string
	for _, b := range kept {
		got = append(got, b.Slot.Format("06-01-02"))
	}
	want := "31-12-31 31-12-30 31-12-29 31-12-28 31-12-27 31-12-26 31-12-25 " + // days; the 28th is a Sunday
		"31-12-21 31-12-14 " + // weeks
		"31-11-30 31-10-31 31-09-30 31-08-31 31-07-31 31-06-30 31-05-31 31-04-30 31-03-31 31-02-28 31-01-31 " + // months
		"30-12-31 29-12-31 28-12-31 27-12-31" // years
	if strings.Join(got, " ") != want {
		t.Errorf("got %v", got)
	}
}

func indexOf(v Verdict, backups []Backup) int {
	return slices.IndexFunc(backups, func(b Backup) bool { return b.Name == v.Name })
}
