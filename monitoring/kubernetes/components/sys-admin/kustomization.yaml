# At a kernel.perf_event_paranoid of 3 or more, Debian's and Ubuntu's kernels ask for CAP_SYS_ADMIN.
# On the other nodes the daemon gives it up at its start.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  - target: {kind: DaemonSet, name: pmud}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/securityContext/capabilities/add/-
        value: SYS_ADMIN
