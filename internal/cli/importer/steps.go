package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/cli/shell"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// policiesFile is what the steps call the output.
const policiesFile = "policies.yaml"

// A Command is one line of the steps.
type Command = shell.Command

func kubectl(verb string, kind kube.Resource, object *manifest.Object, args ...string) Command {
	command := Command{"kubectl", verb}
	if !kind.ClusterScoped {
		command = append(command, "-n", object.GetNamespace())
	}
	command = append(command, kind.GVR().GroupResource().String()+"/"+object.GetName())
	return append(command, args...)
}

// A Switch is what has to be done on the way from the old tools to the policies.
type Switch struct {
	// carryOver saves the original sizes, and release takes the objects from the old tools.
	carryOver, release []Command
	hasDownscaler      bool
	// replacesDownscaler says that a cluster policy has its default schedule, for namespaces to come too.
	replacesDownscaler bool
	wokenByDownscaler  []string
	// dryRuns are the names of the cleanup policies.
	dryRuns  []string
	janitors []controller
	// onlyNamespace is set if the others stay with kube-janitor.
	onlyNamespace string
}

// A Step is something for the user to do, with the commands that do it.
type Step struct {
	Text     string
	Commands []Command
}

// Steps returns what to do, in order, once the policies are saved.
func (r Result) Steps(now time.Time) []Step {
	var steps []Step
	add := func(isNeeded bool, text string, commands ...Command) {
		if isNeeded {
			steps = append(steps, Step{Text: text, Commands: commands})
		}
	}
	s := r.Switch
	add(true, "Save the policies as "+policiesFile+". Read what they will do, and have the server check them.",
		Command{"upkeep", "plan", "-f", policiesFile}, Command{"kubectl", "apply", "--dry-run=server", "-f", policiesFile})
	grants, nextSlot := r.surveyPolicies(now)
	add(len(grants) > 0, "Grant Upkeep these kinds, as docs/reference/rights.md says: "+strings.Join(grants, ", ")+".")
	add(!nextSlot.IsZero(), fmt.Sprintf("Go on only before %s, when the old tools next resize. After that, import again.",
		instant.Format(nextSlot)))
	add(len(s.carryOver) > 0, "Carry over the original sizes of what is asleep.", s.carryOver...)
	add(len(s.release) > 0, "Take the work from the old tools. If Git holds these objects, change them there too.", s.release...)
	add(s.hasDownscaler, "Give the downscaler time to wake anything that it has put to sleep since the import.", Command{"sleep", "90"})
	add(len(s.wokenByDownscaler) > 0, "Go on only when it has woken "+strings.Join(s.wokenByDownscaler, ", ")+".")
	add(true, "Apply the policies, and check them.",
		Command{"kubectl", "apply", "-f", policiesFile}, Command{"upkeep", "status", "-A"})
	add(s.replacesDownscaler, "Remove the downscaler, or it will act beside Upkeep in each new namespace.")
	add(len(s.dryRuns) > 0, "Later, read what the cleanup policies would delete.", Command{"upkeep", "plan", "-A"})
	// This step is words, so that pasting all the commands does not start deleting.
	add(len(s.dryRuns) > 0, fmt.Sprintf("If that is right, %s, and remove dryRun from %s.",
		s.howToStopJanitor(), strings.Join(s.dryRuns, ", ")))
	return steps
}

func (s Switch) howToStopJanitor() string {
	var names []string
	for _, one := range s.janitors {
		names = append(names, one.String())
	}
	janitor := cmp.Or(strings.Join(names, " and "), "kube-janitor")
	if s.onlyNamespace != "" {
		return fmt.Sprintf("add %s to the --exclude-namespaces of %s", s.onlyNamespace, janitor)
	}
	return "stop " + janitor
}

// surveyPolicies returns the kinds that an install has to opt in to, and the first slot of a scale rule.
func (r Result) surveyPolicies(now time.Time) (grants []string, nextSlot time.Time) {
	needed := sets.New[string]()
	for _, object := range r.Policies {
		var cleanup policy.Cleanup
		if kindOf(object) == policy.ClusterCleanupPolicies.GroupKind() && object.Into(&cleanup) == nil {
			needed.Insert(cleanup.Spec.Resources[0].Kind + " for cleanup")
		}
		var schedule policy.Scale
		if !strings.HasSuffix(object.GetKind(), policy.ScaleSchedules.Kind) || object.Into(&schedule) != nil {
			continue
		}
		parsed := rules.Parse(&schedule, policy.Followed{}, now)
		nextSlot = instant.Earliest(nextSlot, parsed.NextTime())
		for _, target := range parsed.Selectors {
			if !slices.Contains(kinds.BuiltIn, kinds.RowOf(target.GroupKind)) {
				needed.Insert(target.Kind + " for scale")
			}
		}
	}
	return sets.List(needed), nextSlot
}
