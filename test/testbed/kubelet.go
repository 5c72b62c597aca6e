package testbed

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/internal/kube"
)

// A Kubelet stands in for one in a namespace: it runs the command of each pod's first container as a local process.
//
// It ignores the image, so the programs must be on its PATH. It has no mounts either: a volume is
// a folder, whose path replaces the mountPath in the working directory and in the variables.
// It knows a readinessProbe with exec, and ends the processes of a pod that has been deleted.
type Kubelet struct {
	cluster   *Cluster
	namespace string
	path      string
	dir       string

	stop    context.CancelFunc
	running sync.WaitGroup
	logs    sync.Map // by pod, what it has printed
}

// StartKubelet runs a namespace's pods until Stop, with those folders in front of the usual PATH.
func (c *Cluster) StartKubelet(ctx context.Context, namespace string, path ...string) (*Kubelet, error) {
	dir, err := TempDirForAnyUser()
	if err != nil {
		return nil, err
	}
	k := &Kubelet{cluster: c, namespace: namespace, dir: dir, path: strings.Join(append(path, "/usr/bin", "/bin"), ":")}
	ctx, k.stop = context.WithCancel(ctx)
	stops := map[types.UID]context.CancelFunc{}
	k.running.Go(func() {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			pods, err := kube.All[corev1.Pod](ctx, c.Kube, kube.Pods, kube.Query{Namespace: namespace})
			if err != nil {
				return // the next round tries again
			}
			for uid, stop := range stops {
				if !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.UID == uid && pod.DeletionTimestamp == nil }) {
					stop()
				}
			}
			for _, pod := range pods {
				if pod.Status.Phase == corev1.PodPending && stops[pod.UID] == nil {
					var ofPod context.Context
					ofPod, stops[pod.UID] = context.WithCancel(ctx)
					k.running.Go(func() { k.runPod(ofPod, pod) })
				}
			}
		}, 100*time.Millisecond)
	})
	return k, nil
}

// Stop ends the processes, and removes the volumes.
func (k *Kubelet) Stop() {
	k.stop()
	k.running.Wait()
	_ = os.RemoveAll(k.dir)
}

// Volume returns the folder of a PersistentVolumeClaim.
func (k *Kubelet) Volume(claim string) string {
	return filepath.Join(k.dir, claim)
}

// Logs returns what the pods whose names start with prefix have printed.
func (k *Kubelet) Logs(prefix string) (text string) {
	k.logs.Range(func(name, printed any) bool {
		if strings.HasPrefix(name.(string), prefix) {
			text += printed.(string)
		}
		return true
	})
	return text
}

func (k *Kubelet) runPod(ctx context.Context, pod *corev1.Pod) {
	printed, err := k.runContainer(ctx, pod)
	phase := corev1.PodSucceeded
	if err != nil {
		phase = corev1.PodFailed
		printed += err.Error() + "\n"
	}
	k.logs.Store(pod.Name, printed)
	k.setStatus(ctx, pod, phase, corev1.ConditionFalse)
}

func (k *Kubelet) setStatus(ctx context.Context, pod *corev1.Pod, phase corev1.PodPhase, isReady corev1.ConditionStatus) {
	patch := json.RawMessage(fmt.Sprintf(`{"status": {"phase": %q, "conditions": [{"type": "Ready", "status": %q}]}}`, phase, isReady))
	_ = k.cluster.Kube.Patch(ctx, kube.Pods.Of(pod).Sub("status"), patch, nil) // the pod may have been deleted
}

func (k *Kubelet) runContainer(ctx context.Context, pod *corev1.Pod) (string, error) {
	container := pod.Spec.Containers[0]
	mounts, err := k.mount(pod)
	if err != nil {
		return "", err
	}
	env, err := k.environment(ctx, pod, mounts)
	if err != nil {
		return "", err
	}
	command := func(args []string) *exec.Cmd {
		// env looks for the command on the pod's PATH, and not on ours.
		cmd := exec.CommandContext(ctx, "/usr/bin/env", args...)
		cmd.Env = slices.Concat(env, []string{"PATH=" + k.path, "HOME=/nonexistent"})
		cmd.Dir = mounts.Replace(cmp.Or(container.WorkingDir, k.dir))
		RunUnprivileged(cmd)
		return cmd
	}
	if probe := container.ReadinessProbe; probe != nil {
		probing, stop := context.WithCancel(ctx)
		defer stop()
		k.running.Go(func() {
			if Poll(probing, time.Hour, func() error { return command(probe.Exec.Command).Run() }) == nil {
				k.setStatus(probing, pod, corev1.PodRunning, corev1.ConditionTrue)
			}
		})
	}
	printed, err := command(slices.Concat(container.Command, container.Args)).CombinedOutput()
	return string(printed), err
}

// mount makes the folders of a pod's volumes, and returns what turns a path in the container into one of those.
func (k *Kubelet) mount(pod *corev1.Pod) (*strings.Replacer, error) {
	folders := map[string]string{}
	for _, volume := range pod.Spec.Volumes {
		folders[volume.Name] = filepath.Join(k.dir, string(pod.UID)[:8]+volume.Name)
		if claim := volume.PersistentVolumeClaim; claim != nil {
			folders[volume.Name] = k.Volume(claim.ClaimName)
		}
	}
	var pairs []string
	for _, mount := range pod.Spec.Containers[0].VolumeMounts {
		folder := folders[mount.Name]
		if err := errors.Join(os.MkdirAll(folder, 0o777), os.Chmod(folder, 0o777)); err != nil {
			return nil, err
		}
		pairs = append(pairs, mount.MountPath, folder)
	}
	return strings.NewReplacer(pairs...), nil
}

// environment knows plain values, whole Secrets, and labels.
func (k *Kubelet) environment(ctx context.Context, pod *corev1.Pod, mounts *strings.Replacer) (env []string, _ error) {
	container := pod.Spec.Containers[0]
	for _, source := range container.EnvFrom {
		if source.SecretRef == nil {
			return nil, errors.New("the stand-in for the kubelet knows only secretRef in envFrom")
		}
		secret, err := kube.Get[corev1.Secret](ctx, k.cluster.Kube, kube.Secrets.Ref(k.namespace, source.SecretRef.Name))
		if err != nil {
			return nil, err
		}
		for name, value := range secret.Data {
			env = append(env, name+"="+string(value))
		}
	}
	for _, variable := range container.Env {
		value := mounts.Replace(variable.Value)
		if from := variable.ValueFrom; from != nil {
			label, isLabel := strings.CutPrefix(ptr.Deref(from.FieldRef, corev1.ObjectFieldSelector{}).FieldPath, "metadata.labels['")
			if !isLabel {
				return nil, errors.New("the stand-in for the kubelet knows only labels in valueFrom")
			}
			value = pod.Labels[strings.TrimSuffix(label, "']")]
		}
		env = append(env, variable.Name+"="+value)
	}
	return env, nil
}

// TempDirForAnyUser returns a new folder in which a process from RunUnprivileged can write.
func TempDirForAnyUser() (string, error) {
	dir, err := os.MkdirTemp("", "upkeep-")
	if err != nil {
		return "", err
	}
	return dir, os.Chmod(dir, 0o777)
}
