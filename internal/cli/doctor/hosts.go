package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/internal/cli/status"
	"upkeep.dev/upkeep/internal/install"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// A host is a Deployment or a Knative Service that runs some of the functions.
type host struct {
	ref       kube.Ref
	functions []string
	account   string
	image     string
	// usesKnative says that it waits for events, where `upkeep run` has its own timer and watches.
	usesKnative bool
	// trouble says why it is not ready, if it is not.
	trouble string
}

// user returns the name by which the API server knows the host's account.
func (h host) user() string {
	return "system:serviceaccount:" + h.ref.Namespace + ":" + h.account
}

type knativeService struct {
	install.Object
	Spec struct {
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`
}

func findHosts(ctx context.Context, c *kube.Client, home string) ([]host, error) {
	inHome := kube.Query{Namespace: home}
	deployments, err := kube.List(ctx, c, kube.Deployments, inHome, readDeployment)
	if err != nil {
		return nil, err
	}
	services, err := kube.List(ctx, c, kube.KnativeServices, inHome, readKnativeService)
	return append(deployments, services...), kube.IgnoreNotFound(err)
}

func readDeployment(d *appsv1.Deployment) (host, bool) {
	h, isOurs := readHost(kube.Deployments.Of(d), d.Spec.Template)
	if d.Status.AvailableReplicas == 0 {
		h.trouble = "it has no pod that is available"
	}
	isOfRevision := metav1.GetControllerOf(d) != nil
	return h, isOurs && !isOfRevision
}

func readKnativeService(s *knativeService) (host, bool) {
	h, isOurs := readHost(kube.KnativeServices.Of(s), s.Spec.Template)
	h.trouble = troubleOf(&s.Object)
	return h, isOurs
}

func readHost(ref kube.Ref, pod corev1.PodTemplateSpec) (host, bool) {
	if pod.Labels["app.kubernetes.io/name"] != "upkeep" || len(pod.Spec.Containers) == 0 {
		return host{}, false
	}
	container := pod.Spec.Containers[0]
	h := host{
		ref:         ref,
		functions:   install.Functions,
		account:     cmp.Or(pod.Spec.ServiceAccountName, "default"),
		image:       container.Image,
		usesKnative: !slices.Contains(container.Args, "run"),
	}
	for _, variable := range container.Env {
		names := strings.Fields(strings.ReplaceAll(variable.Value, ",", " "))
		if variable.Name == "UPKEEP_FUNCTIONS" && len(names) > 0 && !slices.Contains(names, "all") {
			h.functions = names
		}
	}
	return h, true
}

// hostOf returns the one that runs a function.
func hostOf(hosts []host, function string) (host, bool) {
	i := slices.IndexFunc(hosts, func(h host) bool { return slices.Contains(h.functions, function) })
	if i < 0 {
		return host{}, false
	}
	return hosts[i], true
}

func (e *examination) checkFunctions(ctx context.Context) (string, error) {
	hosts, err := e.hosts()
	if err != nil {
		return "", err
	}
	if len(hosts) == 0 {
		e.note(Problem, "nothing in namespace "+e.Home+" runs Upkeep",
			"install it; or, if it is in another namespace, name that with -n")
		return "", nil
	}
	var running []string
	for _, h := range hosts {
		running = append(running, h.functions...)
		if h.trouble != "" {
			e.note(Problem, fmt.Sprintf("%s is not ready: %s", h.ref, h.trouble), describe(h.ref))
		}
	}
	for _, function := range install.Functions {
		if slices.Contains(running, function) {
			continue
		}
		policies, err := policiesOf[status.Policy](ctx, e.Kube, function)
		if err != nil {
			return "", err
		}
		if len(policies) > 0 {
			e.note(Problem, fmt.Sprintf("%s is not running, so nothing acts on %s", function, policy.Ref(policies[0])),
				fmt.Sprintf("set functions.%s.enabled in the chart", function))
		}
	}
	return fmt.Sprintf("%s, in namespace %s", strings.Join(running, ", "), e.Home), nil
}
