package kube

import (
	"context"
	"maps"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	// fewNamespaces is the most that are cheaper to read again one by one than as a single list.
	fewNamespaces = 50
	// catchUpTime is how long a watch must have been silent to be believed. Before that, it may be
	// part of the way through the changes that were made before it started, or through a burst.
	catchUpTime = 100 * time.Millisecond
)

// Watched are a pass's lists, while they are being watched for changes.
type Watched struct {
	stop    context.CancelFunc
	watches []*listWatch
}

// A listWatch notes where one list has gone out of date.
type listWatch struct {
	key listKey

	mu sync.Mutex
	staleList
	// lastNews is when the watch started or last heard of a change. It is zero unless the watch is running.
	lastNews time.Time
}

// Watch starts a watch for each list. The caller must call End.
func (r *Reads) Watch(ctx context.Context, c *Client) *Watched {
	ctx, stop := context.WithCancel(ctx)
	w := &Watched{stop: stop}
	r.mu.Lock()
	defer r.mu.Unlock()
	for key, list := range r.lists {
		one := &listWatch{key: key, staleList: staleList{keptList: list, changedIn: sets.New[string]()}}
		w.watches = append(w.watches, one)
		go one.run(ctx, c)
	}
	return w
}

// run returns when the watch has failed, or has seen so many changes that the list is of no more use.
func (w *listWatch) run(ctx context.Context, c *Client) {
	q := w.key.query
	objects := c.Metadata.Resource(w.key.resource.GVR()).Namespace(w.key.resource.Ref(q.Namespace, "").Namespace)
	changes, err := objects.Watch(ctx, metav1.ListOptions{
		ResourceVersion: w.version, LabelSelector: q.Selector, FieldSelector: q.fieldSelector(),
	})
	if err != nil {
		return
	}
	defer changes.Stop()
	w.setLastNews(time.Now())
	defer w.setLastNews(time.Time{})
	for change := range changes.ResultChan() {
		if !w.note(change) {
			return
		}
	}
}

func (w *listWatch) setLastNews(t time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lastNews = t
}

// note reports whether the list is still of use after a change.
func (w *listWatch) note(change watch.Event) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lastNews = time.Now()
	object, isObject := change.Object.(*metav1.PartialObjectMetadata)
	if !isObject {
		return false // it is an error, as for a version that is too old
	}
	w.version = object.ResourceVersion
	w.changedIn.Insert(object.Namespace)
	return !w.key.resource.ClusterScoped && w.changedIn.Len() <= fewNamespaces
}

// result returns false for a list that has to be read again whole.
func (w *listWatch) result() (staleList, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	list := w.staleList
	list.changedIn = maps.Clone(w.changedIn)
	return list, !w.lastNews.IsZero() && time.Since(w.lastNews) >= catchUpTime
}

// End stops the watches, and returns the Reads for a pass that starts now. A nil Watched gives empty ones.
// Where an object of a Basis has changed, all lists are read again.
func (w *Watched) End() *Reads {
	if w == nil {
		return &Reads{}
	}
	defer w.stop()
	good := map[listKey]staleList{}
	basisChangedIn := sets.New[string]()
	for _, one := range w.watches {
		list, isGood := one.result()
		if one.key.query.Basis {
			if !isGood {
				return &Reads{}
			}
			maps.Copy(basisChangedIn, list.changedIn)
		}
		if isGood {
			good[one.key] = list
		}
	}

	for key, list := range good {
		for namespace := range basisChangedIn {
			if key.covers(namespace) {
				list.changedIn.Insert(namespace)
			}
		}
		if list.changedIn.Len() > fewNamespaces {
			delete(good, key)
		}
	}
	return &Reads{earlier: good}
}

// covers reports whether the list may have objects of that namespace.
func (k listKey) covers(namespace string) bool {
	return !k.resource.ClusterScoped && (k.query.Namespace == "" || k.query.Namespace == namespace)
}
