# For the dashboard and the HTTP API. Any instance can answer.
apiVersion: v1
kind: Service
metadata:
  name: coverset
spec:
  selector:
    app.kubernetes.io/name: coverset
  ports:
    - { name: http, port: 9464, targetPort: http }
---
# An address for each instance, ready or not, for Prometheus to scrape.
apiVersion: v1
kind: Service
metadata:
  name: coverset-instances
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: coverset
  ports:
    - { name: http, port: 9464, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: coverset
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: coverset
