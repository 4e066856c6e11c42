"""Why a job waits or does not grow, as data, by the same checks that decide. It changes neither state nor index."""

from moorage_engine.explain.growing import explain_growth
from moorage_engine.explain.waits import explain_wait

__all__ = ["explain_growth", "explain_wait"]
