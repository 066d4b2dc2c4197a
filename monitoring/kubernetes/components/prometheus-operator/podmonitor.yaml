apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: pmud
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: pmud
  podMetricsEndpoints:
    - port: metrics
      interval: 15s
      relabelings:
        - {action: replace, targetLabel: job, replacement: pmud}
        - {action: replace, targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_node_name]}
        # These would name pmud's own pod, and displace the names of the pods that it counts.
        - {action: labeldrop, regex: namespace|pod|container}
