// Package doctor finds what is wrong with an install, and says how to fix it. It changes nothing.
package doctor

import (
	"context"
	"fmt"
	"sync"

	"upkeep.dev/upkeep/functions/cleanup"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// A Level says how a finding matters.
type Level string

// Only a Problem makes the command fail.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Problem Level = "problem"
	// Unchecked is for what the user's rights do not let the doctor see.
	Unchecked Level = "unchecked"
)

// A Report is the result of doctor. docs/reference/cli.md promises these fields.
type Report struct {
	Namespace string    `json:"namespace"`
	Findings  []Finding `json:"findings"`
}

// A Finding is one thing that a check has found.
type Finding struct {
	Check   string `json:"check"`
	Level   Level  `json:"level"`
	Message string `json:"message"`
	Mend    string `json:"mend,omitempty"`
}

// Problems returns how many findings are problems.
func (r Report) Problems() int {
	count := 0
	for _, f := range r.Findings {
		if f.Level == Problem {
			count++
		}
	}
	return count
}

// A Patient is the install to examine.
type Patient struct {
	Kube *kube.Client
	// As returns a client that acts as another user.
	As   func(user string) (*kube.Client, error)
	Home string
	// Version is that of the command line.
	Version string
}

// reinstall is the fix for any object of the install that is missing or out of date.
const reinstall = "run `helm upgrade`, or `kubectl apply -k`, with this release's manifests"

// An examination is one run of the checks.
type examination struct {
	Patient
	// hosts reads the workloads that run the functions, the first time that it is called.
	hosts func() ([]host, error)
	// survey reads the scale policies and their targets in the same way.
	survey func() (scale.Survey, error)
	// findings are those of the check that is running.
	findings []Finding
}

// Each check notes what is amiss, and returns what to say if nothing is. That is empty if the check does not apply.
var checks = []struct {
	name string
	run  func(*examination, context.Context) (string, error)
}{
	{"versions", (*examination).checkVersions},
	{"CRDs", (*examination).checkCRDs},
	{"functions", (*examination).checkFunctions},
	{"sources", (*examination).checkSources},
	{"Triggers", (*examination).checkTriggers},
	{"alarms", (*examination).checkAlarms},
	{"guards", (*examination).checkGuards},
	{"rights", (*examination).checkRights},
	{"policies", (*examination).checkPolicies},
	{"GitOps", (*examination).checkGitOps},
}

// examine runs every check. It fails only if the API server is unavailable.
func examine(ctx context.Context, p Patient) (Report, error) {
	e := &examination{Patient: p}
	e.hosts = sync.OnceValues(func() ([]host, error) { return findHosts(ctx, p.Kube, p.Home) })
	e.survey = sync.OnceValues(func() (scale.Survey, error) { return e.takeSurvey(ctx) })
	report := Report{Namespace: p.Home}
	for _, check := range checks {
		e.findings = nil
		allWell, err := check.run(e, ctx)
		switch {
		case kube.IsUnavailable(err):
			return Report{}, err
		case err != nil:
			e.note(Unchecked, err.Error(), "")
		case len(e.findings) == 0 && allWell != "":
			e.note(OK, allWell, "")
		}
		for _, finding := range e.findings {
			finding.Check = check.name
			report.Findings = append(report.Findings, finding)
		}
	}
	return report, nil
}

func (e *examination) note(level Level, message, mend string) {
	e.findings = append(e.findings, Finding{Level: level, Message: message, Mend: mend})
}

// describe is the fix for an object whose own controller knows best what is wrong.
func describe(ref kube.Ref) string {
	return fmt.Sprintf("see `kubectl describe %s.%s %s -n %s`", ref.Plural, ref.Group, ref.Name, ref.Namespace)
}

// policyKinds has the kinds that configure each function.
var policyKinds = map[string][]kube.Resource{
	"scale":   scale.PolicyKinds,
	"cleanup": cleanup.PolicyKinds,
	"backup":  {policy.BackupSchedules, policy.ClusterBackupSchedules},
	"spread":  {policy.MemberClusters},
}

// policiesOf returns a function's policies in all namespaces. A missing CRD is for checkCRDs to report.
func policiesOf[T any, P policy.Pointer[T]](ctx context.Context, c *kube.Client, function string) ([]*T, error) {
	var all []*T
	for _, kind := range policyKinds[function] {
		policies, err := policy.List[T, P](ctx, c, kind, kube.Query{})
		if kube.IgnoreNotFound(err) != nil {
			return nil, err
		}
		for _, stored := range policies {
			all = append(all, stored.Object)
		}
	}
	return all, nil
}
