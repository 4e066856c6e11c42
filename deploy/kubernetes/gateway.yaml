# For a token: kubectl exec -n moorage deploy/moorage-gateway -- moorage token create NAME --role admin
apiVersion: apps/v1
kind: Deployment
metadata: {name: moorage-gateway, namespace: moorage}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: &labels {app.kubernetes.io/name: moorage-gateway}
  template:
    metadata: {labels: *labels}
    spec:
      automountServiceAccountToken: false
      containers:
        - name: moorage
          command: [moorage, gateway, --host, 0.0.0.0]
          args: [--allow-host, moorage-gateway.moorage.svc]
          ports: [{name: http, containerPort: 8470}]
          resources:
            requests: {cpu: 500m, memory: 1Gi}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          livenessProbe:
            tcpSocket: {port: http}
            initialDelaySeconds: 30
          volumeMounts: [{name: tokens, mountPath: /home/moorage}]
      volumes:
        - name: tokens
          persistentVolumeClaim: {claimName: moorage-tokens}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: moorage-tokens, namespace: moorage}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 100Mi}
---
apiVersion: v1
kind: Service
metadata: {name: moorage-gateway, namespace: moorage}
spec:
  selector: {app.kubernetes.io/name: moorage-gateway}
  ports: [{name: http, port: 8470}]
