"""The workloads of docs/performance.md. Each checks its outcome, so that no run is fast by doing less."""
