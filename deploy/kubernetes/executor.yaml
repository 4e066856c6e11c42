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
          args: [--namespace, moorage-jobs]
          ports: [{name: metrics, containerPort: 9470}]
          resources:
            requests: {cpu: 500m, memory: 1Gi}
          readinessProbe:
            httpGet: {path: /metrics, port: metrics}
            timeoutSeconds: 5
          livenessProbe:
            tcpSocket: {port: metrics}
            initialDelaySeconds: 30
