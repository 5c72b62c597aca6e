package validate

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	// typoDistance is the number of edits that counts as a typo however short the word is.
	typoDistance = 2
	// maxCompared bounds the work for a very long word, which is no typo anyway.
	maxCompared = 64
)

// suggest names the choice that was probably meant, or else all of them.
func suggest(word string, choices []string) string {
	if best := nearest(word, choices); best != "" {
		return fmt.Sprintf("did you mean %s?", best)
	}
	return "use one of " + strings.Join(choices, ", ")
}

// nearest returns the choice that word is most likely a typo of, or nothing if none is near.
func nearest(word string, choices []string) string {
	maxDistance := max(typoDistance, len(word)/3)
	best := ""
	bestDistance := maxDistance + 1
	for _, choice := range choices {
		distance := editDistance(strings.ToLower(word), strings.ToLower(choice))
		if distance < bestDistance {
			best = choice
			bestDistance = distance
		}
	}
	return best
}

// editDistance also counts a word as near if it is part of the choice, like "zone" of "timezone", or the reverse.
func editDistance(word, choice string) int {
	distance := levenshtein.ComputeDistance(word[:min(len(word), maxCompared)], choice)
	overlaps := strings.Contains(word, choice) || strings.Contains(choice, word)
	if overlaps && len(word) > 3 {
		return min(distance, typoDistance)
	}
	return distance
}
