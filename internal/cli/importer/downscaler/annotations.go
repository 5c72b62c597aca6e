// Package downscaler turns the annotations of kube-downscaler and GoKubeDownscaler into scale rules. It has no client.
//
// The downscalers ask, again and again, whether now lies in a span. Upkeep has slots. So the package works
// out what the annotations want in each minute of the week, and makes a rule wherever that changes.
package downscaler

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"upkeep.dev/upkeep/functions/cleanup/kinds"
)

// Prefix starts the key of every annotation.
const Prefix = "downscaler/"

// The annotations that others need to know.
const (
	Exclude          = Prefix + "exclude"
	UpscaleExcluded  = Prefix + "upscale-excluded"
	OriginalReplicas = Prefix + "original-replicas"
)

const (
	uptime            = Prefix + "uptime"
	downtime          = Prefix + "downtime"
	upscalePeriod     = Prefix + "upscale-period"
	downscalePeriod   = Prefix + "downscale-period"
	forceUptime       = Prefix + "force-uptime"
	forceDowntime     = Prefix + "force-downtime"
	excludeUntil      = Prefix + "exclude-until"
	downscaleReplicas = Prefix + "downscale-replicas"
	downtimeReplicas  = Prefix + "downtime-replicas"
	gracePeriod       = Prefix + "grace-period"
)

// settings are groups of annotations. A workload that has one of a group takes none of that group from its Namespace.
var settings = [][]string{
	{uptime, downtime, upscalePeriod, downscalePeriod},
	{forceUptime, forceDowntime},
	{Exclude},
	{excludeUntil},
	{downscaleReplicas, downtimeReplicas},
	{gracePeriod},
}

// Annotations are those of one object that start with Prefix.
type Annotations map[string]string

// Unknown returns the keys that this package does not carry over, in order.
func (a Annotations) Unknown() []string {
	known := append(slices.Concat(settings...), OriginalReplicas, UpscaleExcluded)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a)), func(key string) bool { return slices.Contains(known, key) })
}

// HaveASetting reports whether any of them has a say in when the object sleeps.
func (a Annotations) HaveASetting() bool {
	return slices.ContainsFunc(slices.Concat(settings...), a.has)
}

// HaveForce reports whether they have force-uptime or force-downtime.
func (a Annotations) HaveForce() bool {
	return a.has(forceUptime) || a.has(forceDowntime)
}

func (a Annotations) has(key string) bool {
	_, isSet := a[key]
	return isSet
}

// Under returns a workload's annotations, completed from its Namespace's.
// It also returns those of the Namespace that GoKubeDownscaler would pass over, and kube-downscaler would not.
func (a Annotations) Under(namespace Annotations) (merged Annotations, disputed []string) {
	merged = Annotations{}
	for _, group := range settings {
		from := namespace
		if slices.ContainsFunc(group, a.has) {
			from = a
		}
		for _, key := range group {
			if from.has(key) {
				merged[key] = from[key]
			} else if namespace.has(key) {
				disputed = append(disputed, key)
			}
		}
	}
	if strings.EqualFold(a[Exclude], "false") && strings.EqualFold(namespace[Exclude], "true") {
		disputed = append(disputed, Exclude)
	}
	// In both downscalers, a workload cannot shorten its Namespace's exclusion.
	own, _ := parseTime(a[excludeUntil])
	if inherited, isTime := parseTime(namespace[excludeUntil]); isTime && inherited.After(own) {
		merged[excludeUntil] = namespace[excludeUntil]
	}
	return merged, disputed
}

// Defaults are the downscaler's own settings. Each may be empty.
type Defaults struct {
	Zone, Week, Replicas, GracePeriod string
}

// A want is what the annotations ask for at one time.
type want uint8

const (
	leave want = iota // between two periods, a workload keeps whatever size it has
	awake
	asleep
)

// parsed annotations.
type parsed struct {
	spans                 map[string]spans
	hasUptime, hasPeriods bool
	zone                  *time.Location
	replicas              int32
	isPercent             bool
	grace                 time.Duration
}

func parse(a Annotations, defaults Defaults) (*parsed, error) {
	p := &parsed{spans: map[string]spans{}, hasUptime: a.has(uptime)}
	for _, key := range []string{Exclude, forceUptime, forceDowntime, upscalePeriod, downscalePeriod, uptime, downtime} {
		if !a.has(key) {
			continue
		}
		var err error
		if p.spans[key], err = parseSpans(a[key], defaults); err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
	}
	if a.has(excludeUntil) {
		until, isTime := parseTime(a[excludeUntil])
		if !isTime {
			return nil, fmt.Errorf("%s: %.80q is not a time like 2027-01-31T18:00:00Z", excludeUntil, a[excludeUntil])
		}
		p.spans[excludeUntil] = spans{dated: []datedSpan{{until: until}}}
	}
	for _, period := range []spans{p.spans[upscalePeriod], p.spans[downscalePeriod]} {
		p.hasPeriods = p.hasPeriods || len(period.weekly)+len(period.dated) > 0
	}
	return p, errors.Join(
		p.findZone(),
		p.parseReplicas(cmp.Or(a[downscaleReplicas], a[downtimeReplicas], defaults.Replicas, "0")),
		p.parseGrace(cmp.Or(a[gracePeriod], defaults.GracePeriod, "15m")),
	)
}

// parseTime also takes a space between the date and the time, as kube-downscaler does.
func parseTime(text string) (time.Time, bool) {
	return kinds.ParseExpires(strings.Replace(strings.TrimSpace(text), " ", "T", 1))
}

func (p *parsed) findZone() error {
	zones := map[string]*time.Location{}
	p.zone = time.UTC
	for _, s := range p.spans {
		for _, w := range s.weekly {
			zones[w.zone.String()] = w.zone
			p.zone = w.zone
		}
	}
	if len(zones) > 1 {
		return fmt.Errorf("its spans are in %s, and a policy has one zone", strings.Join(slices.Sorted(maps.Keys(zones)), " and "))
	}
	return nil
}

func (p *parsed) parseReplicas(text string) error {
	number, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	replicas, err := strconv.ParseUint(number, 10, 31)
	if err != nil || isPercent && replicas > 100 {
		return fmt.Errorf("its size in downtime, %.20q, is neither a number of replicas nor a percentage up to 100%%", text)
	}
	p.replicas, p.isPercent = int32(replicas), isPercent && replicas > 0
	return nil
}

func (p *parsed) parseGrace(text string) (err error) {
	text = strings.TrimSpace(text)
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	if p.grace, err = time.ParseDuration(text); err != nil || p.grace < 0 {
		return fmt.Errorf("%s: %.20q is neither seconds nor a duration like 15m", gracePeriod, text)
	}
	return nil
}

// wantAt has the downscalers' precedence: exclusion, then force, then the schedule.
func (p *parsed) wantAt(at time.Time, minute int) want {
	in := func(key string) bool { return p.spans[key].has(at, minute) }
	switch {
	case in(Exclude), in(excludeUntil), in(forceUptime):
		return awake
	case in(forceDowntime):
		return asleep
	case p.hasPeriods && in(upscalePeriod) == in(downscalePeriod):
		return leave
	case p.hasPeriods && in(upscalePeriod):
		return awake
	case p.hasPeriods, in(downtime), p.hasUptime && !in(uptime):
		return asleep
	}
	return awake
}
