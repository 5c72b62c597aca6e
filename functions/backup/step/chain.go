// Package step is what drills and hooks share: objects that are made from templates, one after the other, each once,
// and that are all deleted in the end. It has no Kubernetes client, and never reads the clock.
//
// Each step is claimed in the schedule's status before it is created. Only the copy whose claim was stored creates
// the step, so it is made once. And the status names all that may exist, so whichever copy comes next can delete it,
// whatever has crashed and however the spec has changed.
package step

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// claimLife is longer than any pass, so the copy that claimed a step can no longer be creating it.
const claimLife = 30 * time.Second

// Seen is what has been found out about a step.
type Seen struct {
	// Objects are those of its objects that exist.
	Objects []*fieldpath.Object
	// Err says why it could not be created, read or deleted just now, and Refused why it never will be created.
	Err, Refused error
}

// A Plan is the write that goes with a new status, once that is stored.
type Plan struct {
	// Create are the objects of the step that the status claims, and Resource is that of their template.
	Create   []*unstructured.Unstructured
	Resource string
	// TryFirst are created as a dry run. If the server refuses one, so it does the step.
	TryFirst []*unstructured.Unstructured
	// WaitsForQuota has a step that is over a quota tried again, in place of refused.
	WaitsForQuota bool

	Delete []*fieldpath.Object
	// Step names the one that is written to. AwaitsPods has the objects stay until their pods have gone.
	Step       string
	AwaitsPods bool

	// Next is when to look again.
	Next time.Time
}

// A Chain is the steps of one drill, or of one attempt's hooks, while a decision is being made.
type Chain struct {
	// StepChain is part of the new status.
	*v1alpha1.StepChain
	Maker
	// Seen has one for each step in the stored status. They were read after it, so one that is missing has really gone.
	Seen []Seen
	Now  time.Time
	Plan *Plan
}

// LookAgainAt plans a look, unless the time has passed.
func (c Chain) LookAgainAt(t time.Time) {
	c.Plan.Next = instant.EarliestAfter(c.Now, c.Plan.Next, t)
}

// IsAt reports whether that is the last step to have been claimed.
func (c Chain) IsAt(s Step) bool {
	return len(c.Steps) > 0 && c.Steps[len(c.Steps)-1].Name == c.NameOf(s)
}

// Claim records a step, which is then this copy's to create. A step whose claim has lapsed may be claimed again.
func (c Chain) Claim(s Step, objects ...*unstructured.Unstructured) {
	record := v1alpha1.StepObject{APIVersion: s.Template.APIVersion, Kind: s.Template.Kind, Name: objects[0].GetName()}
	for _, other := range objects[1:] {
		record.Others = append(record.Others, other.GetName())
	}
	c.Steps = append(slices.DeleteFunc(c.Steps, func(old v1alpha1.StepObject) bool { return old.Name == record.Name }), record)
	c.Claimed = instant.ToAPI(instant.RoundUp(c.Now))
	c.Plan.Step, c.Plan.Create, c.Plan.Resource = record.Name, objects, s.Template.Resource
}

// A State is how the last step of a chain stands.
type State int

// The states.
const (
	Exists     State = iota
	Creating         // some copy may still be creating it
	Unclaimed        // none is, so it must be claimed again
	Unreadable       // Problem says why
	Refused          // the server will not create it
	Lost             // it was deleted, or another's object has its name
)

// Follow returns how the last step stands. If it exists, that comes with its first object. If something is wrong,
// it comes with a message, which calls the step by that name.
func (c Chain) Follow(name string) (_ State, _ *fieldpath.Object, message string) {
	last := len(c.Steps) - 1
	seen := c.Seen[last]
	isWhole := len(seen.Objects) == len(c.Steps[last].Names())
	switch foreign := slices.IndexFunc(seen.Objects, func(o *fieldpath.Object) bool { return !c.hasMade(o) }); {
	case seen.Refused != nil:
		c.Claimed = nil
		return Refused, nil, fmt.Sprintf("%s could not be created: %v", name, seen.Refused)
	case seen.Err != nil:
		c.Problem = wording.Shorten(fmt.Sprintf("%s: %v", name, seen.Err))
		return Unreadable, nil, c.Problem
	case foreign >= 0:
		c.Claimed = nil
		return Lost, nil, fmt.Sprintf("an object named %s exists, which Upkeep did not make", seen.Objects[foreign].Name)
	case isWhole:
		c.Claimed, c.Problem = nil, ""
		return Exists, seen.Objects[0], ""
	case c.Claimed == nil:
		return Lost, nil, name + " was deleted before it was seen to finish"
	case c.isClaimed():
		return Creating, nil, ""
	}
	return Unclaimed, nil, ""
}

// isClaimed reports whether some copy may still be creating the last step. If so, it plans to look again.
func (c Chain) isClaimed() bool {
	if c.Claimed == nil {
		return false
	}
	end := c.Claimed.Add(claimLife)
	c.LookAgainAt(end)
	return end.After(c.Now)
}

// CleanUp deletes the steps, the last first, and reports whether that is done. It waits for no finalizer, since the next
// chain has other names. But if mustStop, unless it is nil, holds for an object, it waits until that and its pods have gone.
func (c Chain) CleanUp(mustStop func(*fieldpath.Object) bool) (isDone bool) {
	c.Problem = ""
	for i, step := range slices.Backward(c.Steps) {
		seen, isLast := c.Seen[i], i == len(c.Steps)-1
		if seen.Err != nil {
			c.Problem = wording.Shorten(fmt.Sprintf("%s %s cannot be removed: %v", step.Kind, step.Name, seen.Err))
			return false
		}
		if isLast && len(seen.Objects) < len(step.Names()) && c.isClaimed() {
			return false
		}
		if isLast {
			c.Claimed = nil
		}
		made := slices.DeleteFunc(slices.Clone(seen.Objects), func(o *fieldpath.Object) bool { return !c.hasMade(o) })
		c.Plan.Step, c.Plan.AwaitsPods = step.Name, mustStop != nil && slices.ContainsFunc(made, mustStop)
		c.Plan.Delete = slices.DeleteFunc(made, func(o *fieldpath.Object) bool { return o.DeletionTimestamp != nil })
		if len(c.Plan.Delete) > 0 || c.Plan.AwaitsPods {
			return false
		}
	}
	c.Steps = nil
	return true
}
