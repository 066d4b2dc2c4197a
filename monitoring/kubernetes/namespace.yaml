apiVersion: v1
kind: Namespace
metadata:
  name: pmud
  labels:
    # The stricter Pod Security Standards allow no host path, and neither capability.
    pod-security.kubernetes.io/enforce: privileged
