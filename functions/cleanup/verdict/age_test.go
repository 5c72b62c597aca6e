package verdict

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/cleanup/kinds"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

func secrets(fields string) string {
	return "resources: [{apiVersion: v1, kind: Secret, " + fields + "}]"
}

func TestWhenAnObjectExpiresByAge(t *testing.T) {
	day, annotated := secrets("maxAge: 1d"), secrets("annotated: true")
	with := func(annotations string) string { return "annotations: {" + annotations + "}" }
	for name, c := range map[string]struct{ specs, metadata, want string }{
		"maxAge":                       {day, "", "1d"},
		"put off":                      {day, with("upkeep.dev/expires: 2027-01-06T13:00:00+01:00"), "2d"},
		"never brought forward":        {day, with("upkeep.dev/expires: 2027-01-01, janitor/ttl: 1s"), "1d"},
		"annotated takes no other":     {annotated, "", ""},
		"a date is its start, in UTC":  {annotated, with(`upkeep.dev/expires: " 2027-01-05\n"`), "12h"},
		"janitor/ttl":                  {annotated, with("janitor/ttl: 2w"), "14d"},
		"janitor/expires":              {annotated, with("janitor/expires: 2027-01-04T13:30"), "1h30m"},
		"of several, the latest":       {annotated, with("janitor/ttl: 1h, upkeep.dev/expires: 2027-01-05"), "12h"},
		"forever":                      {annotated, with("janitor/ttl: forever, janitor/expires: 2027-01-05"), "Marked"},
		"0 is forever to kube-janitor": {annotated, with("janitor/ttl: 0s"), "Marked"},
		"what kube-janitor would keep": {annotated, with("janitor/ttl: 1h30m"), "BadAnnotation"},
		"a TTL past all limits":        {annotated, with("janitor/ttl: 99999999999999w"), "BadAnnotation"},
		"an empty one":                 {annotated, with(`upkeep.dev/expires: ""`), "BadAnnotation"},
		"an unreadable one":            {day, with("upkeep.dev/expires: next week"), "BadAnnotation"},
		"a year past 9999":             {day, with("upkeep.dev/expires: 9999-12-31T23:59:59-10:00"), "BadAnnotation"},
		"both fields take both":        {secrets("maxAge: 1d, annotated: true"), "", ""},
		"the entry's own selector":     {secrets("maxAge: 1d, selector: {matchLabels: {a: b}}"), "", ""},
		"marked":                       {day, with(`upkeep.dev/keep: "true"`), "Marked"},
		"Helm's":                       {day, with("meta.helm.sh/release-name: shop"), "Managed"},
		"a controller's":               {day, ownedBy("example.com/v1", "Certificate"), "Managed"},
		"a backup":                     {day, "labels: {upkeep.dev/schedule: db}", "Backup"},
		"part of one":                  {day, "labels: {cnpg.io/backupName: db-20270104t020000}", "Backup"},
		"but not what was restored":    {day, "labels: {velero.io/backup-name: db-20270104t020000, velero.io/restore-name: r}", "1d"},
		"among equals, the longest":    {day + ";" + secrets("maxAge: 2d"), "", "2d"},
		"namespaced outranks cluster":  {day + ";cluster " + secrets("maxAge: 2d"), "", "1d"},
		"a suspended policy keeps":     {day + ", suspend: true;cluster " + day, "", "Suspended"},
	} {
		s := sceneOf(t, strings.Split(c.specs, ";")...)
		s.add(kube.Secrets, "it", c.metadata, kinds.Ending{})
		if s.fates() != c.want {
			t.Errorf("%s: got %q, want %q", name, s.fates(), c.want)
		}
	}
}

func TestAnEntryByAgeDoesNotDependOnWhatOthersHaveRead(t *testing.T) {
	for _, end := range []kinds.Ending{{}, {Outcome: kinds.Succeeded, Time: noon}} {
		s := sceneOf(t, "resources: [{apiVersion: batch/v1, kind: Job, maxAge: 1d}]")
		s.add(kube.Jobs, "it", ofCronJob, end)
		if got := s.fates(); got != "Managed" {
			t.Errorf("read as %s: got %s", end, got)
		}
	}
}

func TestAnAnnouncedObjectGoesWhenItExpires(t *testing.T) {
	s := sceneOf(t, secrets("maxAge: 7d, notice: 1d"))
	o := s.add(kube.Secrets, "it", "", kinds.Ending{})
	s.now = s.now.Add(s.nextLook())
	s.runPass()
	if got, want := o.Marks[v1alpha1.AnnotationDeletingAt], "2027-01-11T12:00:00Z"; got != want {
		t.Fatalf("at %v, it is announced for %q, want %s", s.now, got, want)
	}
	s.now = s.now.Add(s.nextLook())
	if _, deleted := s.runPass(); len(deleted) != 1 || !s.now.Equal(noon.AddDate(0, 0, 7)) {
		t.Errorf("at %v, it has deleted %d", s.now, len(deleted))
	}
}

func TestASlowClockStillCountsObjectsThatWereCreatedExpired(t *testing.T) {
	s := sceneOf(t, secrets("annotated: true, maxDeletions: 1"))
	s.add(kube.Secrets, "first", "annotations: {janitor/expires: 2020-01-01}", kinds.Ending{})
	s.add(kube.Secrets, "second", "annotations: {janitor/expires: 2020-01-01}, creationTimestamp: 2027-01-04T12:00:01Z", kinds.Ending{})
	if announced, _ := s.runPass(); len(announced) > 0 {
		t.Errorf("at %v, it has announced %d", s.now, len(announced))
	}
}

func TestAFreezeNeitherTripsTheLimitNorLiftsIt(t *testing.T) {
	for expiries, want := range map[string]int{"13:00 14:00 15:00": 3, "13:00 13:00 13:00": 0, "09:00 10:00 15:00": 0} {
		s := sceneOf(t, secrets("annotated: true, notice: 1h, maxDeletions: 2"))
		freeze := override.Override{Stored: &override.Stored{}, End: noon.Add(8 * time.Hour)}
		freeze.Spec.Effect, freeze.CreationTimestamp.Time = v1alpha1.EffectFreeze, noon
		s.overrides = override.Set{freeze}
		for i, clock := range strings.Fields(expiries) {
			s.add(kube.Secrets, fmt.Sprint("s", i), `creationTimestamp: 2027-01-01T00:00:00Z, annotations: {upkeep.dev/expires: "2027-01-04T`+clock+`:00Z"}`, kinds.Ending{})
		}
		s.now = freeze.End.Add(-time.Hour)
		counts := DueCounts{}
		if counts.add(decide(s.match(), s.overrides), s.now); (counts.tooMany(s.policies[0].Entries[0]) == nil) != (want > 0) {
			t.Errorf("with expiries at %s, other namespaces see another count during the freeze", expiries)
		}
		s.now = freeze.End
		s.runPass()
		s.now = s.now.Add(time.Hour)
		if _, deleted := s.runPass(); len(deleted) != want {
			t.Errorf("with expiries at %s it deletes %d, want %d", expiries, len(deleted), want)
		}
	}
}

// history is what the property test knows of an object, apart from what the function wrote on it.
type history struct {
	expires time.Time
	// announced is when its announcement was made, by that policy. It is zero without one.
	announced time.Time
	by        *Policy
}

// Users create, extend, copy and mark objects, and replace the policy, while passes come at any time or not at all.
func TestNothingGoesEarlyUnannouncedOrPastTheLimit(t *testing.T) {
	const maxAge, most = 5 * time.Hour, 4
	deletions, refusals := 0, 0
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := sceneOf(t)
		var notice time.Duration
		histories := map[*kinds.Object]*history{}
		for step := range 150 {
			s.now = s.now.Add(time.Duration(random.IntN(3600_000)) * time.Millisecond)
			if step == 0 || random.IntN(25) == 0 {
				notice = time.Duration(1+random.IntN(3)) * time.Hour
				spec := secrets(fmt.Sprintf("maxAge: %s, notice: %s, maxDeletions: %d", maxAge, notice, most))
				s.policies = []*Policy{policyOf(t, fmt.Sprint("p", step), spec)}
			}
			s.actAsUser(random, histories, fmt.Sprint("o", step), maxAge)
			if random.IntN(3) == 0 {
				continue
			}

			due := 0
			for _, o := range s.objects {
				if o.Exempt == nil && !histories[o].expires.After(s.now) {
					due++
				}
			}
			announced, deleted := s.runPass()
			for _, v := range announced {
				histories[v.Object].announced, histories[v.Object].by = s.now, v.By.Policy
			}
			for _, v := range deleted {
				h := histories[v.Object]
				hasHadNotice := h.by == s.policies[0] && s.now.Sub(h.announced) >= notice
				if v.Exempt != nil || h.expires.After(s.now) || !hasHadNotice || due > most {
					t.Fatalf("seed %d: at %v, with %d due, it deleted %s: %+v", seed, s.now, due, v.Object, h)
				}
			}
			deletions += len(deleted)
			if due > most {
				refusals++
			}
			s.checkAnnouncementsHold(histories, due > most)
		}
	}
	if deletions < 1000 || refusals < 100 {
		t.Errorf("%d deletions and %d passes past the limit are too few to show anything", deletions, refusals)
	}
}

func (s *scene) actAsUser(random *rand.Rand, histories map[*kinds.Object]*history, newName string, maxAge time.Duration) {
	action := random.IntN(10)
	if action < 4 || len(s.objects) == 0 {
		o := s.add(kube.Secrets, newName, "creationTimestamp: "+instant.Format(s.now), kinds.Ending{})
		histories[o] = &history{expires: o.Created.Add(maxAge)}
		return
	}
	o, other := s.objects[random.IntN(len(s.objects))], s.objects[random.IntN(len(s.objects))]
	switch action {
	case 4, 5:
		until := s.now.Add(time.Duration(random.IntN(8)) * time.Hour).Truncate(time.Second)
		setMark(o, v1alpha1.AnnotationExpires, instant.Format(until))
		histories[o].expires = instant.Latest(o.Created.Add(maxAge), until)
	case 6: // as a restore or a controller copies them
		o.Marks = maps.Clone(other.Marks)
		expires, _ := o.Marks.TimeIn(v1alpha1.AnnotationExpires)
		histories[o].expires = instant.Latest(o.Created.Add(maxAge), expires)
	case 7:
		setMark(o, v1alpha1.AnnotationDeletingAt, instant.Format(s.now))
	case 8:
		o.Exempt = kinds.Because("Marked", "")
	}
}

func (s *scene) checkAnnouncementsHold(histories map[*kinds.Object]*history, isPastLimit bool) {
	for _, o := range s.objects {
		at, _ := o.Marks.TimeIn(v1alpha1.AnnotationDeletingAt)
		if !at.IsZero() && (isPastLimit || o.Exempt != nil || at.Before(histories[o].expires) || !at.After(s.now)) {
			s.Fatalf("after a pass at %v, %s is announced for %v: %+v", s.now, o, at, histories[o])
		}
	}
}
