apiVersion: apps/v1
kind: Deployment
metadata: {name: moorage-scheduler, namespace: moorage}
spec:
  replicas: 2 # One leads, and one stands by.
  selector:
    matchLabels: &labels {app.kubernetes.io/name: moorage-scheduler}
  template:
    metadata: {labels: *labels}
    spec:
      automountServiceAccountToken: false
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: *labels}
      containers:
        - name: moorage
          command: [moorage, scheduler, --metrics-host, 0.0.0.0, --metrics-port, "9470"]
          ports: [{name: metrics, containerPort: 9470}]
          resources:
            requests: {cpu: "1", memory: 2Gi}
          readinessProbe:
            httpGet: {path: /metrics, port: metrics}
            timeoutSeconds: 5
          livenessProbe:
            tcpSocket: {port: metrics}
            initialDelaySeconds: 30
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: moorage-scheduler, namespace: moorage}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: moorage-scheduler}
