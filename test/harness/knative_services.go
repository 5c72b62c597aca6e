package harness

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	duckv1 "knative.dev/pkg/apis/duck/v1"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/testbed"
)

// ensureRunning returns the process behind a Service, and starts it if there is none.
func (k *Knative) ensureRunning(service *duckv1.KReference) (*testbed.Upkeep, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if process, running := k.processes[service.Name]; running {
		return process, nil
	}
	pod, err := k.podSpecOf(service)
	if err != nil {
		return nil, err
	}
	config := k.Account(pod.ServiceAccountName)
	if k.Hook != nil {
		proxy, err := testbed.NewProxy(config)
		if err != nil {
			return nil, err
		}
		proxy.SetHook(k.Hook)
		context.AfterFunc(k.runCtx, proxy.Close)
		config = proxy.Config
	}
	command := pod.Containers[0].Args[0]
	process, err := k.StartUpkeep(k.Ctx, k.binary, command, config, k.PodEnv(pod)...)
	if err != nil {
		return nil, err
	}
	k.processes[service.Name] = process
	return process, nil
}

// StartServices gives each Knative Service a process, as Serving does once for each new Revision.
func (k *Knative) StartServices() {
	k.Helper()
	for _, name := range k.In(k.Home).Names(kube.KnativeServices) {
		_, err := k.ensureRunning(&duckv1.KReference{Name: name})
		k.Must(err)
	}
}

// podSpecOf returns the pod of a Knative Service, or that of the Deployment behind a plain Service.
func (k *Knative) podSpecOf(ref *duckv1.KReference) (corev1.PodSpec, error) {
	home := k.In(k.Home)
	// Serving gives each of its Services a plain one of the same name.
	isKnativeService := ref.APIVersion != "v1" || !slices.Contains(home.Names(kube.Deployments), ref.Name)
	if isKnativeService {
		return Get[knativeObject](home, kube.KnativeServices, ref.Name).Spec.Template.Spec, nil
	}
	template := Get[appsv1.Deployment](home, kube.Deployments, ref.Name).Spec.Template
	service := Get[corev1.Service](home, coreServices, ref.Name)
	selector := labels.SelectorFromSet(service.Spec.Selector)
	if !selector.Matches(labels.Set(template.Labels)) {
		return corev1.PodSpec{}, fmt.Errorf("the Service %s does not select its pods", ref.Name)
	}
	return template.Spec, nil
}

// PodEnv returns a pod's environment variables. It leaves out LISTEN_ADDRESS, because a test needs a free port.
// POD_NAMESPACE stands in for the file from which a real pod has its namespace.
func (b *Bed) PodEnv(pod corev1.PodSpec) []string {
	env := []string{"POD_NAMESPACE=" + b.Home}
	for _, variable := range pod.Containers[0].Env {
		if variable.Name != "LISTEN_ADDRESS" {
			env = append(env, variable.Name+"="+variable.Value)
		}
	}
	return env
}

// ScaleToZero kills every process, with no warning.
// It fails the test if one of them has logged a data race or a forbidden request.
func (k *Knative) ScaleToZero() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for name, process := range k.processes {
		process.Kill()
		output := process.Output()
		if strings.Contains(output, "DATA RACE") || strings.Contains(output, "forbidden") {
			k.Errorf("%s logged:\n%s", name, output)
		}
	}
	clear(k.processes)
}
