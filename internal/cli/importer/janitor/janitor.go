// Package janitor turns kube-janitor's rules into filters with an age, and never into ones that delete sooner. It has no client.
//
// In kube-janitor the first rule that matches gives the TTL. In Upkeep an object goes when no entry keeps it, and
// so by the longest. A rule therefore has to make room for each earlier one that would have kept an object longer.
package janitor

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"upkeep.dev/upkeep/internal/schedule/duration"
)

// A Rule is one entry of a rules file.
type Rule struct {
	ID        string   `json:"id"`
	Resources []string `json:"resources"`
	JMESPath  string   `json:"jmespath"`
	TTL       string   `json:"ttl"`
}

// An Outcome is what becomes of a rule, for one resource.
type Outcome struct {
	Rule Rule
	// Filters match the objects that go when they are as old as the rule's TTL. A rule that keeps for ever has none.
	Filters []Filter
	// LeftOut says why the rule is not carried over.
	LeftOut  error
	Warnings []string

	ttl   time.Duration
	query anyOf
	// queryErr says why it is not known which objects the rule matches.
	queryErr error
}

const forever = time.Duration(math.MaxInt64)

// Convert returns an outcome for each rule that names the resource. It hands the filters of each to
// store, whose error leaves the rule out. The filters with no Namespaces must all end up in one policy.
func Convert(rules []Rule, resource string, store func(Rule, []Filter) error) []Outcome {
	var outcomes []Outcome
	for _, rule := range rules {
		isForAll := slices.Contains(rule.Resources, "*")
		if !isForAll && !slices.Contains(rule.Resources, resource) {
			continue
		}
		o := Outcome{Rule: rule}
		o.query, o.queryErr = parseQuery(rule.JMESPath, resource == "namespaces")
		o.ttl, o.LeftOut = parseTTL(rule.TTL)
		if o.LeftOut == nil && o.ttl != forever {
			o.Filters, o.LeftOut = o.filtersAfter(outcomes)
		}
		if len(o.Filters) > 0 {
			o.LeftOut = store(rule, o.Filters)
		}
		if o.LeftOut != nil {
			o.Filters, o.Warnings = nil, nil
		}
		outcomes = append(outcomes, o)
	}
	return outcomes
}

var ttlForm = regexp.MustCompile(`^[0-9]+[smhdw]$`)

// parseTTL gives forever with an error, since what such a rule matches must not go by a later one.
func parseTTL(text string) (time.Duration, error) {
	if strings.EqualFold(text, "forever") {
		return forever, nil
	}
	ttl, err := duration.Parse(text)
	if err != nil || !ttlForm.MatchString(text) {
		return forever, fmt.Errorf("its ttl %.20q is not forever, or a number with s, m, h, d or w", text)
	}
	if ttl == 0 {
		return forever, nil // kube-janitor deletes nothing by a TTL of 0
	}
	return ttl, nil
}

// filtersAfter returns the rule's own filters, less what the earlier rules took first.
func (o *Outcome) filtersAfter(earlier []Outcome) ([]Filter, error) {
	if o.queryErr != nil {
		return nil, fmt.Errorf("its jmespath has no exact equivalent: %w", o.queryErr)
	}
	filters := o.query
	for _, before := range earlier {
		isApart := before.queryErr == nil && !before.query.mayOverlap(filters)
		if isApart || before.ttl == o.ttl || before.ttl > o.ttl && before.isInOnePolicyWith(filters) {
			continue
		}
		rest, err := before.takenFrom(filters)
		switch {
		case err == nil:
			filters = rest
		case before.ttl > o.ttl:
			return nil, fmt.Errorf("it could delete what the earlier rule %q keeps longer", before.Rule.ID)
		case len(before.Filters) > 0:
			o.Warnings = append(o.Warnings,
				fmt.Sprintf("what the earlier rule %q matches too now stays for %s, the longer of the two", before.Rule.ID, o.Rule.TTL))
		}
	}
	if len(filters) == 0 {
		return nil, errors.New("it matches nothing that an earlier rule does not")
	}
	return filters, nil
}

// isInOnePolicyWith matters because a policy that is deleted, or is still a dry run, keeps nothing from another.
func (o *Outcome) isInOnePolicyWith(filters anyOf) bool {
	hasItsOwnPolicy := func(f Filter) bool { return len(f.Namespaces) > 0 }
	return len(o.Filters) > 0 && !slices.ContainsFunc(slices.Concat(o.Filters, filters), hasItsOwnPolicy)
}

func (o *Outcome) takenFrom(filters anyOf) (anyOf, error) {
	if o.queryErr != nil {
		return nil, o.queryErr
	}
	others, err := o.query.not()
	if err != nil {
		return nil, err
	}
	return filters.and(others)
}
