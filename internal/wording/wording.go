// Package wording builds the parts of messages that must stay short however much there is to say.
package wording

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
)

// Few is the most names or failures that a message or a status spells out.
const Few = 5

// maxLength keeps a status small whatever a server or a webhook replies.
const maxLength = 1024

// FirstFew joins the first few items, and counts the rest.
func FirstFew(items []string, separator string) string {
	if len(items) <= Few {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s%sand %d more", strings.Join(items[:Few], separator), separator, len(items)-Few)
}

// Count writes a number with its noun: "1 Job", "2 Jobs".
func Count[N int | int32 | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %s", n, Plural(noun))
}

// Plural gives "Jobs", "Ingresses", "NetworkPolicies" and "Gateways".
func Plural(noun string) string {
	if strings.HasSuffix(noun, "s") {
		return noun + "es"
	}
	if stem, ok := strings.CutSuffix(noun, "y"); ok && strings.TrimRight(stem, "aeou") == stem {
		return stem + "ies"
	}
	return noun + "s"
}

// Shorten cuts a message that is too long for a status or an Event.
func Shorten(message string) string {
	return Start(message, maxLength)
}

// Start returns at most so many bytes of a message, and shows where it has cut that.
func Start(message string, most int) string {
	if len(message) > most {
		message = message[:most-3] + "..."
	}
	return strings.ToValidUTF8(message, "") // the cut may have split a character
}

// Relative writes a time like "in 3h" or "5m ago".
func Relative(t, now time.Time) string {
	if t.Before(now) {
		return duration.HumanDuration(now.Sub(t)) + " ago"
	}
	return "in " + duration.HumanDuration(t.Sub(now))
}
