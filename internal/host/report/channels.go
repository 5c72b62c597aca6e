package report

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation"
	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
)

// channels sends each chat message to the webhook of its namespace, or else to the default one.
// Each webhook has a queue of its own, so that one team's dead channel holds up no other.
type channels struct {
	kube *kube.Client
	// folder is the mounted chat Secret, with a file for each key. It may be empty, as may defaultURL.
	folder, defaultURL string

	mu       sync.Mutex
	queues   map[string]*queue
	isClosed bool
}

func (c *channels) destination() destination {
	route := func(ctx context.Context, batch []*record) error {
		c.route(ctx, batch[0])
		return nil
	}
	return destination{name: "chat", workers: 1, batchSize: 1, takes: isForChat, send: route}
}

func (c *channels) route(ctx context.Context, rec *record) {
	webhook, err := c.webhookOf(ctx, rec.about.Namespace)
	if err != nil {
		logging.FromContext(ctx).Warnw("the namespace's chat channel is not known, so its message goes to the default one",
			"namespace", rec.about.Namespace, "error", err)
	}
	// The default channel has the cluster policy's own message, for all namespaces.
	if webhook == "" && rec.ForTeam == "" {
		webhook = c.defaultURL
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if webhook == "" || c.isClosed {
		return
	}
	if c.queues[webhook] == nil {
		c.queues[webhook] = newQueue(chat{url: webhook}.destination())
	}
	c.queues[webhook].add(ctx, rec)
}

// webhookOf returns nothing for a namespace that names no channel.
func (c *channels) webhookOf(ctx context.Context, namespace string) (string, error) {
	if namespace == "" || c.folder == "" {
		return "", nil
	}
	found, err := kube.All[kube.Metadata](ctx, c.kube.NotUrgent(), kube.Namespaces, kube.Query{Name: namespace})
	if len(found) == 0 || found[0].Annotations[v1alpha1.AnnotationChat] == "" {
		return "", err
	}
	key := strings.TrimSpace(found[0].Annotations[v1alpha1.AnnotationChat])
	if len(validation.IsConfigMapKey(key)) > 0 {
		return "", errors.New("annotation " + v1alpha1.AnnotationChat + " cannot be the key of a Secret")
	}
	data, err := os.ReadFile(filepath.Join(c.folder, key))
	if err != nil {
		return "", fmt.Errorf("the chat Secret has no key %q: %w", key, err)
	}
	webhook := strings.TrimSpace(string(data))
	if !IsHTTPURL(webhook) {
		return "", fmt.Errorf("key %q of the chat Secret is not an http or https URL", key)
	}
	return webhook, nil
}

// close delivers what is queued, for as long as ctx allows.
func (c *channels) close(ctx context.Context) {
	c.mu.Lock()
	c.isClosed = true
	c.mu.Unlock()
	for _, q := range c.queues {
		q.close(ctx)
	}
}

// IsHTTPURL reports whether messages can be posted there.
func IsHTTPURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != ""
}
