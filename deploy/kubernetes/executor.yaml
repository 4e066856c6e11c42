apiVersion: apps/v1
kind: Deployment
metadata: {name: moorage-executor, namespace: moorage}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: &labels {app.kubernetes.io/name: moorage-executor}
  template:
    metadata: {labels: *labels}
    spec:
      serviceAccountName: moorage-executor
      containers:
        - name: moorage
          command: [moorage, executor, kubernetes, --metrics-host, 0.0.0.0, --metrics-port, "9470"]
          args: [--namespace, moorage-jobs, --address, moorage-executor.moorage.svc]
          ports: [{name: metrics, containerPort: 9470}, {name: output, containerPort: 8471}]
          resources:
            requests: {cpu: 500m, memory: 1Gi}
          readinessProbe:
            httpGet: {path: /metrics, port: metrics}
            timeoutSeconds: 5
          livenessProbe:
            tcpSocket: {port: metrics}
            initialDelaySeconds: 30
---
# For the gateway, which asks here for the logs of pods: see docs/kubernetes.md.
apiVersion: v1
kind: Service
metadata: {name: moorage-executor, namespace: moorage}
spec:
  selector: {app.kubernetes.io/name: moorage-executor}
  ports: [{name: output, port: 8471}]
