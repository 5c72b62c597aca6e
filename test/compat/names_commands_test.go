package compat

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	// flagLine matches a line of help such as `  -f, --filename stringArray   a file (default "-")`.
	flagLine = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)(?: (\w+))?  .*?(?:\(default (.*)\))?$`)
	// commandLine matches a line under "Available Commands".
	commandLine = regexp.MustCompile(`(?m)^  (\S+)`)
)

// A commandFlag is what a command's help says of one flag.
type commandFlag struct {
	takesValue   bool
	defaultValue string
}

func TestCommandsAndFlagsArePinned(t *testing.T) {
	checkPinned(t, "commands.txt", describeCommand(t, nil))
}

// A flag's default is the value that takes effect, so a variable that shows there has been read into that setting.
func TestEnvironmentVariablesArePinned(t *testing.T) {
	for _, line := range readList(t, "environment.txt") {
		var variable, flagName, value string
		_, err := fmt.Sscan(line, &variable, &flagName, &value)
		must(t, err)
		for _, command := range []string{"serve", "run"} {
			flags := parseFlags(help(t, []string{command}, variable+"="+value))
			if got := flags[flagName].defaultValue; got != value {
				t.Errorf("with %s=%s, the default of %s %s is %q", variable, value, command, flagName, got)
			}
		}
	}
}

// describeCommand gives a line to a command, to each of its flags, and to all that is below it.
func describeCommand(t *testing.T, command []string) []string {
	t.Helper()
	text := help(t, command)
	name := strings.TrimSpace("upkeep " + strings.Join(command, " "))
	lines := []string{name}
	for flagName, f := range parseFlags(text) {
		usage := name + " " + flagName
		lines = append(lines, usage+" default "+f.defaultValue)
		if f.takesValue {
			usage += " VALUE"
		}
		lines = append(lines, usage)
	}
	_, section, _ := strings.Cut(text, "Available Commands:\n")
	section, _, _ = strings.Cut(section, "\n\n")
	for _, match := range commandLine.FindAllStringSubmatch(section, -1) {
		subcommand := append(slices.Clone(command), match[1])
		lines = append(lines, describeCommand(t, subcommand)...)
	}
	return lines
}

// help returns a command's help. The binary sees only the given variables, since the caller's would change defaults.
func help(t *testing.T, command []string, variables ...string) string {
	t.Helper()
	cmd := exec.Command(binary, append(slices.Clone(command), "--help")...)
	cmd.Env = append([]string{}, variables...)
	text, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, text)
	}
	return string(text)
}

// parseFlags returns each flag under its name, and under its shorthand too.
func parseFlags(helpText string) map[string]commandFlag {
	flags := map[string]commandFlag{}
	for _, match := range flagLine.FindAllStringSubmatch(helpText, -1) {
		f := commandFlag{takesValue: match[3] != "", defaultValue: strings.Trim(match[4], `"[]`)}
		flags[match[2]] = f
		if shorthand := match[1]; shorthand != "" {
			flags[shorthand] = f
		}
	}
	return flags
}
