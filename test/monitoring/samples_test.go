package monitoring

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"upkeep.dev/upkeep/test/harness"
)

// A sample is one line of a /metrics page.
type sample struct {
	metric string
	labels map[string]string
	value  float64
}

// series returns the metric and its labels as PromQL writes them.
func (s sample) series() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(s.labels)) {
		pairs = append(pairs, fmt.Sprintf("%s=%q", name, s.labels[name]))
	}
	return s.metric + "{" + strings.Join(pairs, ", ") + "}"
}

// asStored returns the samples as Prometheus stores them from a target with honorLabels.
// The target's labels fill in those that a sample lacks, and then empty labels are dropped.
func asStored(samples []sample, targetLabels map[string]string) (stored []sample) {
	for _, s := range samples {
		labels := maps.Clone(targetLabels)
		maps.Copy(labels, s.labels)
		maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })
		stored = append(stored, sample{metric: s.metric, labels: labels, value: s.value})
	}
	return stored
}

var (
	sampleLine = regexp.MustCompile(`(?m)^(upkeep_\w+)(\{.*\})? (\S+)$`)
	labelPair  = regexp.MustCompile(`(\w+)="([^"]*)"`)
)

// scrape returns the samples of Upkeep's metrics on a /metrics page.
func scrape(b *harness.Bed, url string) (samples []sample, err error) {
	b.Helper()
	reply, err := http.Get(url)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	page, err := io.ReadAll(reply.Body)
	b.Must(err)
	for _, line := range sampleLine.FindAllStringSubmatch(string(page), -1) {
		s := sample{metric: line[1], labels: map[string]string{}}
		for _, pair := range labelPair.FindAllStringSubmatch(line[2], -1) {
			s.labels[pair[1]] = pair[2]
		}
		s.value, err = strconv.ParseFloat(line[3], 64)
		b.Must(err)
		samples = append(samples, s)
	}
	return samples, nil
}
