package cleanup

import (
	"cmp"
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/pass"
	"upkeep.dev/upkeep/internal/policy"
)

// A deletion is what came of a verdict. The zero value is a Job that was left alone.
type deletion struct {
	done bool
	// wasGone says that someone else deleted the Job first.
	wasGone bool
	// err is as pass.Task's Done is told it.
	err error
}

// deletionTask carries out the verdict at that position. After a conflict, the next pass decides anew.
func (n *namespaceWork) deletionTask(i int) pass.Task {
	return pass.Task{
		Key:   string(n.verdicts[i].version.UID),
		Apply: func(ctx context.Context) error { return n.delete(ctx, i) },
		Done:  func(err error) { n.deletions[i].err = err },
	}
}

func (n *namespaceWork) delete(ctx context.Context, i int) error {
	v := n.verdicts[i]
	propagation := cmp.Or(v.By.Spec.PropagationPolicy, metav1.DeletePropagationBackground)
	err := n.pass.Kube.Delete(ctx, v.ref(), v.version, propagation)
	n.deletions[i] = deletion{done: err == nil, wasGone: apierrors.IsNotFound(err)}
	if err == nil {
		n.pass.LogDeletion(ctx, v.ref(), v.version.UID, policy.Ref(v.By), v.Why())
	}
	return kube.IgnoreNotFound(err)
}
