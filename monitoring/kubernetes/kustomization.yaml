# kubectl apply -k THIS_FOLDER
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pmud

resources:
  - namespace.yaml
  - daemonset.yaml

# The map's name holds a hash of the file, so an edit replaces the pods.
configMapGenerator:
  - name: pmud
    files:
      - pmud.conf

# Where you pushed the image.
images:
  - name: pmud
    newName: localhost/pmud
    newTag: 0.1.0

# Uncomment what you need.
components:
  # A PodMonitor and the rules, for a cluster that has the Prometheus operator:
  # - components/prometheus-operator
  # For nodes whose kernel.perf_event_paranoid is 3 or more, as on Debian and Ubuntu:
  # - components/sys-admin
