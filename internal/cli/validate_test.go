package cli

import (
	"strings"
	"testing"

	"upkeep.dev/upkeep/internal/cli/manifest"
)

func TestBadFilesNameTheCause(t *testing.T) {
	manyAliases := "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 50) + "]"
	tests := []struct {
		text string
		want string
	}{
		{text: nightWith("timeZone", "timezone"), want: "spec.timezone: unknown field; did you mean timeZone?"},
		{text: nightWith("replicas", "replica"), want: "spec.rules[1].replica: unknown field; did you mean replicas?"},
		{text: nightWith("ScaleSchedule", "ScaleScheduler"), want: "did you mean ScaleSchedule?"},
		{text: nightWith("upkeep.dev", "upkep.dev"), want: "apiVersion: write upkeep.dev/v1alpha1"},
		{
			text: "# one\n---\n" + nightWith("0 20 * * SAT", "0 20 * *"),
			want: `standard input:3: ScaleSchedule shop/night: rule "down": schedule "0 20 * *" has 4`,
		},
		{text: night + "  timeZone: UTC\n", want: `key "timeZone" already set`},
		{text: nightWith("  timeZone", "\ttimeZone"), want: "indent with spaces"},
		{text: night + "# <<<<\n" + night, want: "put --- between"},
		{text: nightWith(`"0 20 * * SAT"`, "@daily"), want: "in quotes"},
		{text: "# nothing\n", want: "no objects"},
		{text: "replicas: 3\n", want: "it has no kind"},
		{text: "# caf\xe9\n" + night, want: "not text in UTF-8"},
		{text: strings.Repeat("#", manifest.MaxSize+1), want: "over 16 MiB; split"},
		{text: strings.Repeat("[", 200) + strings.Repeat("]", 200), want: "nested more than 100"},
		{text: manyAliases, want: "aliases written out"},
	}
	for _, test := range tests {
		t.Run(test.want, func(t *testing.T) {
			got := run(t, test.text, "validate", "-f", "-")
			expectContains(t, got.String(), test.want, "exit 1")
		})
	}
}
