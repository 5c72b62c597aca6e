package kinds

import (
	"regexp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// This file reads the annotations with which an object has a say in when it goes.

// kube-janitor's annotations.
const (
	janitorTTL     = "janitor/ttl"
	JanitorExpires = "janitor/expires"
)

// ReasonBadAnnotation keeps an object with an annotation that cannot be read.
const ReasonBadAnnotation = "BadAnnotation"

// longestMark is more than any readable value needs. The rest of a longer one is not kept in memory.
const longestMark = 64

// Marks are those of an object's annotations that cleanup reads, and its LabelAnnounced. Most objects have none.
type Marks map[string]string

var markAnnotations = []string{
	v1alpha1.AnnotationTTLSucceeded, v1alpha1.AnnotationTTLFailed,
	v1alpha1.AnnotationExpires, janitorTTL, JanitorExpires,
	v1alpha1.AnnotationDeletingAt,
}

func marksOf(source metav1.Object) Marks {
	var found Marks
	take := func(from map[string]string, key string) {
		value, isSet := from[key]
		if !isSet {
			return
		}
		if found == nil {
			found = Marks{}
		}
		value = strings.TrimSpace(value)
		if len(value) > longestMark {
			value = "too long"
		}
		found[key] = value
	}
	for _, key := range markAnnotations {
		take(source.GetAnnotations(), key)
	}
	take(source.GetLabels(), v1alpha1.LabelAnnounced)
	return found
}

func (m Marks) has(key string) bool {
	_, isSet := m[key]
	return isSet
}

// AskToExpire reports whether an entry with annotated takes the object.
func (m Marks) AskToExpire() bool {
	return m.has(v1alpha1.AnnotationExpires) || m.has(janitorTTL) || m.has(JanitorExpires)
}

// AsksToExpire is AskToExpire for the command line.
func AsksToExpire(object metav1.Object) bool {
	return marksOf(object).AskToExpire()
}

func unreadable(key, wanted string) *Reason {
	return Because(ReasonBadAnnotation, "its annotation %s is not %s; correct or remove it", key, wanted)
}

var ttlAnnotations = map[Outcome]string{
	Succeeded: v1alpha1.AnnotationTTLSucceeded,
	Failed:    v1alpha1.AnnotationTTLFailed,
}

// OwnTTL returns the TTL in the annotation for that outcome, and a reason if either annotation cannot be read.
func (m Marks) OwnTTL(ended Outcome) (own *time.Duration, bad *Reason) {
	for _, outcome := range Outcomes {
		key := ttlAnnotations[outcome]
		if !m.has(key) {
			continue
		}
		ttl, err := duration.Parse(m[key])
		if err != nil {
			bad = unreadable(key, "a duration like 90s, 1h30m or 7d")
		} else if outcome == ended {
			own = &ttl
		}
	}
	return own, bad
}

// timeLayouts are those that kube-janitor reads, and the rest of RFC 3339. Without an offset, a time is in UTC.
var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly}

// ParseExpires reads the value of upkeep.dev/expires.
func ParseExpires(text string) (_ time.Time, ok bool) {
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, strings.TrimSpace(text)); err == nil {
			return instant.RoundUp(t), t.UTC().Year() <= 9999
		}
	}
	return time.Time{}, false
}

// TimeIn returns the time in an annotation, or zero if the object has none.
func (m Marks) TimeIn(key string) (time.Time, *Reason) {
	if !m.has(key) {
		return time.Time{}, nil
	}
	t, ok := ParseExpires(m[key])
	if !ok {
		return time.Time{}, unreadable(key, "a time like 2027-01-31T18:00:00Z or 2027-01-31")
	}
	return t, nil
}

// janitorDuration is all that kube-janitor reads. It leaves an object with "1h30m" alone, and so must we.
var janitorDuration = regexp.MustCompile(`^[0-9]+[smhdw]$`)

// EndOfJanitorTTL returns when janitor/ttl runs out, or zero if the object has none.
func (m Marks) EndOfJanitorTTL(created time.Time) (time.Time, *Reason) {
	if !m.has(janitorTTL) {
		return time.Time{}, nil
	}
	if strings.EqualFold(m[janitorTTL], "forever") {
		return time.Time{}, Because("Marked", "its annotation %s says forever", janitorTTL)
	}
	ttl, err := duration.Parse(m[janitorTTL])
	if err != nil || !janitorDuration.MatchString(m[janitorTTL]) {
		return time.Time{}, unreadable(janitorTTL, "forever, or a number with s, m, h, d or w")
	}
	if ttl == 0 {
		return time.Time{}, Because("Marked", "its annotation %s is 0, which kube-janitor reads as forever", janitorTTL)
	}
	return created.Add(ttl), nil
}
