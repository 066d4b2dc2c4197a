apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: pmud
  labels:
    app.kubernetes.io/name: pmud
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: pmud
  template:
    metadata:
      labels:
        app.kubernetes.io/name: pmud
      annotations:
        kubectl.kubernetes.io/default-container: pmud
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      securityContext:
        # The group of the daemon's socket.
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: pmud
          image: pmud
          command: [pmud, --config, /etc/pmud/pmud.conf]
          securityContext:
            # Kubernetes gives capabilities to no other user. The process that talks to clients
            # drops them at its start.
            runAsUser: 0
            capabilities:
              drop: [ALL]
              add: [PERFMON, BPF]
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
          startupProbe:
            exec:
              command: [pmuctl, call, daemon.info]
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            exec:
              command: [pmuctl, call, daemon.info]
            periodSeconds: 60
            timeoutSeconds: 15
          resources:
            requests: {cpu: 20m, memory: 64Mi}
            # The daemon has one thread, so this never throttles it.
            limits: {cpu: "1", memory: 512Mi}
          volumeMounts:
            - {name: socket, mountPath: /run/pmud}
            - {name: config, mountPath: /etc/pmud, readOnly: true}
            - {name: cgroups, mountPath: /sys/fs/cgroup, readOnly: true}
            - {name: container-links, mountPath: /var/log/containers, readOnly: true}
        - name: exporter
          image: pmud
          # In a cluster that has only IPv6, listen on "[::]:19768".
          command: [pmud-exporter, --listen, "0.0.0.0:19768", --by, package]
          ports:
            - {name: metrics, containerPort: 19768}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            capabilities:
              drop: [ALL]
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
          # It answers / without the daemon, so that pmu_up can report a daemon that is down.
          readinessProbe:
            httpGet: {path: /, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 10
          livenessProbe:
            httpGet: {path: /, port: metrics}
            periodSeconds: 60
            timeoutSeconds: 10
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {cpu: 500m, memory: 256Mi}
          volumeMounts:
            - {name: socket, mountPath: /run/pmud, readOnly: true}
            - {name: container-links, mountPath: /var/log/containers, readOnly: true}
      volumes:
        - name: socket
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
        - name: config
          configMap: {name: pmud}
        - name: cgroups
          hostPath: {path: /sys/fs/cgroup, type: Directory}
        # The names of these links are all that is read. The logs, in /var/log/pods, stay outside.
        - name: container-links
          hostPath: {path: /var/log/containers, type: Directory}
